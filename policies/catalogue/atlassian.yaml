# Atlassian's hosted server (in camel case), and mcp-atlassian
server:
  tools: "jira_* confluence_* *Jira* *Confluence* *Atlassian* atlassian* getIssueLinkTypes createIssueLink"

tools:
  # Anyone who can raise a request writes into Jira.
  ? atlassianUserInfo getAccessibleAtlassianResources getConfluencePage getConfluencePageAncestors
    getConfluencePageDescendants getConfluencePageFooterComments getConfluenceSpaces getIssueLinkTypes
    getJiraIssue getJiraIssueRemoteIssueLinks getJiraIssueTypeMetaWithFields getJiraProjectIssueTypesMetadata
    getPagesInConfluenceSpace getTransitionsForJiraIssue getVisibleJiraProjects lookupJiraAccountId
    searchConfluenceUsingCql searchJiraIssuesUsingJql jira_batch_get_changelogs jira_download_attachments
    jira_get_agile_boards jira_get_all_projects jira_get_board_issues jira_get_issue jira_get_issue_images
    jira_get_project_issues jira_get_queue_issues jira_get_sprint_issues jira_get_sprints_from_board
    jira_get_transitions jira_get_user_profile jira_get_worklog jira_search jira_search_fields
    jira_search_projects confluence_download_attachment confluence_download_content_attachments
    confluence_get_attachments confluence_get_comments confluence_get_inline_comments confluence_get_labels
    confluence_get_page confluence_get_page_children confluence_get_page_diff confluence_get_page_history
    confluence_search confluence_search_user
  : {effects: [read], content: [$.*], returns: [private, untrusted]}

  ? addCommentToJiraIssue addWorklogToJiraIssue createConfluenceFooterComment createConfluencePage
    createJiraIssue editJiraIssue updateConfluencePage jira_add_comment jira_add_worklog
    jira_batch_create_issues jira_create_issue jira_create_remote_issue_link jira_edit_comment
    confluence_add_comment confluence_add_inline_comment confluence_reply_to_comment
    confluence_update_page_section
  : {effects: [send], content: [$.*]}
  # These may also name local files to send.
  ? jira_update_issue jira_create_customer_request confluence_create_page confluence_update_page
  : {effects: [send], content: [$.title, $.content]}
  confluence_upload_attachment: {effects: {read: $.file_path, send: null}}
  confluence_upload_attachments: {effects: {read: $.file_paths, send: null}}

  # A link or a watcher can be put back, and a moved page is no file.
  ? createIssueLink transitionJiraIssue jira_add_issues_to_sprint jira_add_watcher jira_assign_issue
    jira_create_issue_link jira_create_sprint jira_link_to_epic jira_move_issue jira_move_issues_to_backlog
    jira_remove_issue_link jira_remove_watcher jira_transition_issue jira_update_sprint confluence_add_label
    confluence_copy_page confluence_move_page
  : {effects: [write], content: [$.*]}

  confluence_set_page_restrictions: {effects: [admin], content: [$.*], grants: true}
  jira_delete_issue: {effects: [delete], loses: the issue and its comments}
  confluence_delete_page confluence_delete_attachment: {effects: [delete]}
