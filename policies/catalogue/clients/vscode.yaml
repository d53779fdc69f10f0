# The built-in tools of VS Code's agent. Those that are left out, such as the browser's, are inferred.
tools:
  run_in_terminal: {shell: $.command, content: [$.explanation, $.goal]}
  send_to_terminal: {typed: [$.command], content: [$.command]}
  create_and_run_task: {shell: $.command, folder: $.workspaceFolder, content: [$.task]}  # the door joins the command
  run_task: &unseen {effects: [opaque]}
  run_notebook_cell: *unseen
  run_vscode_command: *unseen
  install_extension: *unseen
  get_terminal_output: &output {effects: [read], returns: [untrusted]}
  get_task_output: *output
  terminal_last_command: *output
  terminal_selection: *output

  read_file: &read {effects: {read: $.filePath}, returns: [private]}
  view_image: *read
  copilot_getNotebookSummary: *read
  read_notebook_cell_output: *read
  list_dir: {list: [$.path], returns: [private]}
  file_search: {list: [$.path, $.query], content: [$.*], returns: [private]}
  grep_search: {search: [$.path, $.includePattern], content: [$.*], returns: [private]}
  semantic_search: &lookup {effects: [read], content: [$.*], returns: [private]}
  search_workspace_symbols: *lookup
  read_project_structure: *lookup
  get_changed_files: *lookup
  get_errors: *lookup
  test_search: *lookup
  testFailure: *lookup
  session_store_sql: *lookup

  create_file: {effects: {write: $.filePath}, content: [$.content]}
  create_directory: {effects: {write: $.dirPath}}
  insert_edit_into_file: &edit
    effects: {read: $.filePath, write: $.filePath}
    content: [$.oldString, $.newString, $.code, $.newCode, $.explanation]
  replace_string_in_file: *edit
  edit_notebook_file: *edit
  multi_replace_string_in_file:
    effects: {read: &files "$.replacements[*].filePath", write: *files}
    content: ["$.replacements[*].oldString", "$.replacements[*].newString", $.explanation]
  apply_patch: {patch: [$.input], content: [$.*]}

  fetch_webpage: {effects: {fetch: $.urls}, content: [$.query], returns: [untrusted]}
  open_browser_page: {effects: {fetch: $.url}, returns: [untrusted]}
  github_repo: &search {effects: [fetch], content: [$.*], returns: [untrusted]}
  github_text_search: *search

# `memory` keeps notes under paths of its own, which name no file on the disk.
inert: [
  runSubagent, search_subagent, explore_subagent, execution_subagent, switch_agent, skill, tool_search, memory,
  resolve_memory_file_uri, manage_todo_list, kill_terminal, get_vscode_api, vscode_askQuestions, vscode_reviewPlan,
  vscode_get_confirmation, vscode_get_confirmation_with_options, vscode_get_terminal_confirmation, task_complete,
]
