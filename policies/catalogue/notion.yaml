# Notion's hosted server (`notion-`), and @notionhq/notion-mcp-server (`API-`)
server:
  tools: notion-* API-*

tools:
  # Guests, forms and clipped web pages all write into a workspace.
  ? notion-fetch notion-get-comments notion-get-teams notion-get-users notion-query-data-sources
    notion-query-database-view notion-query-meeting-notes notion-search API-get-block-children API-get-self
    API-get-user API-get-users API-list-data-source-templates API-post-search API-query-data-source
    API-retrieve-a-block API-retrieve-a-comment API-retrieve-a-data-source API-retrieve-a-database
    API-retrieve-a-page API-retrieve-a-page-property API-retrieve-page-markdown
  : {effects: [read], content: [$.*], returns: [private, untrusted]}

  # A page has a history, and comes back from the trash.
  ? notion-create-comment notion-create-database notion-create-pages notion-update-comment notion-update-page
    API-create-a-comment API-create-a-data-source API-patch-block-children API-patch-page API-post-page
    API-update-a-block API-update-page-markdown
  : {effects: [send], content: [$.*]}
  ? notion-create-view notion-duplicate-page notion-move-pages notion-restore-pages notion-update-view
    API-move-page
  : {effects: [write], content: [$.*]}

  notion-update-data-source:
    - {when: {$.statements: '\bdrop\s+column\b'}, effects: [delete], loses: a property's value on every page}
    - {effects: [write], content: [$.*]}
  API-update-a-data-source:
    - {when: {$.properties.*: ^null$}, effects: [delete], loses: a property's value on every page}
    - {effects: [write], content: [$.*]}
  API-delete-a-block: {effects: [delete]}
