# GitHub Copilot CLI's built-in tools
tools:
  bash: {shell: $.command, content: [$.description]}
  write_bash: {typed: [$.input], content: [$.input]}
  read_bash: {effects: [read], returns: [untrusted]}

  view: {effects: {read: $.path}, returns: [private]}
  glob: {list: [&folders [$.paths, $.path], $.pattern], content: [$.*], returns: [private]}
  grep: {search: [*folders, $.glob], content: [$.*], returns: [private]}
  session_store_sql: {effects: [read], content: [$.*], returns: [private]}  # earlier conversations

  create: {effects: {write: $.path}, content: [$.file_text]}
  edit: &edit {effects: {read: $.path, write: $.path}, content: [$.old_str, $.new_str, $.file_text]}
  str_replace: *edit
  apply_patch: {patch: [[$.input, $.patch]], content: [$.*]}

  web_fetch: {effects: {fetch: $.url}, returns: [untrusted]}
  web_search: {effects: [fetch], content: [$.*], returns: [untrusted]}

# `sql` keeps the conversation's own list of tasks.
inert: [
  task, read_agent, write_agent, list_agents, list_bash, stop_bash, skill, sql, ask_user, update_todo,
  report_intent, task_complete, exit_plan_mode, fetch_copilot_cli_documentation,
]
