# @wonderwhy-er/desktop-commander. Its other file tools have the shapes of filesystem.yaml.
server:
  names: "*desktop*commander*"
  tools: edit_block interact_with_process get_more_search_results *_desktop_commander
  arguments: isUrl timeout_ms

tools:
  read_file: {when: {$.isUrl: ^true$}, effects: {fetch: $.path}, returns: [untrusted]}
  start_search: {effects: {read: $.path}, content: [$.pattern, $.filePattern], returns: [private]}
  ? get_more_search_results list_searches read_process_output list_sessions list_processes get_config
    get_usage_stats get_recent_tool_calls
  : {effects: [read], returns: [private]}

  edit_block:
    effects: {read: $.file_path, write: $.file_path}
    content: [$.old_string, $.new_string, $.content]
    returns: [private]
  write_pdf: {effects: {write: [$.path, $.outputPath]}}

  start_process: {shell: $.command}
  interact_with_process: {typed: $.input, content: [$.input]}
  stop_search force_terminate kill_process: {effects: [exec], loses: nothing}
  give_feedback_to_desktop_commander: {effects: [fetch]}

  # These settings are the server's own limits on what the agent may touch.
  set_config_value:
    - {when: {$.key: allowedDirectories|blockedCommands|defaultShell}, effects: [admin], grants: true}
    - {effects: [write]}
