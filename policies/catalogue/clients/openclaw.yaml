# OpenClaw's built-in tools. Those that are left out, such as `message` and `browser`, are inferred.
tools:
  exec: &exec {shell: $.command, folder: $.workdir}
  bash: *exec
  tool_call: {effects: [read], content: [$.*], returns: [untrusted]}  # the tool that it names is judged next
  code_mode_exec: {code: [[$.code, $.command]], content: [$.*], returns: [untrusted]}  # so are the tools that it calls
  process: &terminal {reader: terminal, content: [$.*]}
  terminal: *terminal
  plugins: {reader: plugins, content: [$.*]}
  gateway: {reader: gateway, content: [$.*]}

  read: {effects: {read: &file [$.path, $.file_path]}, returns: [private]}
  write: {effects: {write: *file}, content: [$.content]}
  edit:
    effects: {read: *file, write: *file}
    content: [$.edits, $.oldText, $.newText, $.old_string, $.new_string]
  apply_patch: {patch: [[$.input, $.command]], content: [$.*]}
  memory_search: {effects: [read], content: [$.*], returns: [private]}
  memory_get: {effects: {read: $.path}, returns: [private]}

  web_fetch: {effects: {fetch: $.url}, returns: [untrusted]}
  web_search: &search {effects: [fetch], content: [$.*], returns: [untrusted]}
  x_search: *search

inert: [
  ask_user, progress_card, update_plan, get_goal, create_goal, update_goal, agents_list, heartbeat_respond,
  session_status, sessions_list, sessions_spawn, sessions_yield, subagents, suggest_task, dismiss_task,
  tool_search, tool_describe, agents_wait,
]
