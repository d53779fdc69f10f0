# @supabase/mcp-server-supabase
server:
  names: "*supabase*"
  tools: apply_migration confirm_cost *_edge_function* get_advisors get_publishable_keys *_storage_config

tools:
  ? generate_typescript_types get_advisors get_cost confirm_cost get_edge_function get_organization get_project
    get_project_url get_publishable_keys get_storage_config list_branches list_edge_functions list_extensions
    list_migrations list_organizations list_projects list_storage_buckets list_tables
  : {effects: [read], content: [$.*], returns: [private]}
  search_docs: {effects: [read], content: [$.*], returns: [untrusted]}
  # An application's users write its rows and its logs.
  get_logs query_logs: {effects: [read], content: [$.*], returns: [private, untrusted]}

  execute_sql apply_migration:
    # Whoever has the public key is `anon`, and only row-level security limits what they reach.
    - when: {$.query: '\bgrant\s[^;]{0,400}\sto\s[^;]{0,100}\b(anon|public)\b|\bdisable\s+row\s+level\s+security'}
      sql: $.query
      dialect: postgres
      grants: true
      returns: [private, untrusted]
    - {sql: $.query, dialect: postgres, returns: [private, untrusted]}

  ? create_branch rebase_branch restore_project update_storage_config deploy_edge_function
    create_edge_function_secret
  : {effects: [write], content: [$.*]}

  create_project: {effects: [write, pay], content: [$.*], loses: what a new project is billed}
  pause_project: {effects: [write], loses: the project's service until it is restored}
  merge_branch: {effects: [write], loses: whatever the branch's migrations change in production}
  reset_branch delete_branch: {effects: [delete], loses: the data in the branch's database}
