# Gemini CLI's built-in tools
tools:
  run_shell_command: {shell: $.command, folder: $.dir_path, content: [$.description]}
  read_background_output: {effects: [read], returns: [untrusted]}

  read_file: {effects: {read: [$.file_path, $.absolute_path]}, returns: [private]}
  read_many_files: {search: [$.dir_path, [$.include, $.paths]], content: [$.*], returns: [private]}
  list_directory: {list: [[$.dir_path, $.path]], content: [$.*], returns: [private]}
  glob: {list: [[$.dir_path, $.path], $.pattern], content: [$.*], returns: [private]}
  grep_search: &grep
    {search: [[$.dir_path, $.path], [$.include_pattern, $.include]], content: [$.*], returns: [private]}
  search_file_content: *grep  # its older name

  write_file: {effects: {write: $.file_path}, content: [$.content]}
  replace:
    effects: {read: $.file_path, write: $.file_path}
    content: [$.old_string, $.new_string, $.instruction]
  save_memory: {effects: {write: ~/.gemini/GEMINI.md}, content: [$.fact]}

  web_fetch: {links: [[$.prompt, $.url]], content: [$.*], returns: [untrusted]}
  google_web_search: {effects: [fetch], content: [$.*], returns: [untrusted]}
  list_mcp_resources: {effects: [read]}
  read_mcp_resource: {effects: [read]}

inert: [
  ask_user, write_todos, enter_plan_mode, exit_plan_mode, update_topic, activate_skill, get_internal_docs,
  invoke_agent, complete_task, list_background_processes, tracker_create_task, tracker_update_task,
  tracker_get_task, tracker_list_tasks, tracker_add_dependency, tracker_visualize,
]
