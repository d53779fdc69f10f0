# Codex's built-in tools, under the names that its hooks give them
tools:
  Bash: {shell: $.command, folder: $.workdir}
  write_stdin: {shell: $.chars, effects: [opaque]}  # whatever reads it may be a shell
  apply_patch: {patch: [[$.command, $.input, $.patch]], folder: $.workdir, content: [$.command, $.input, $.patch]}
  view_image: {effects: {read: $.path}, returns: [private]}
  web_search: {effects: [fetch], content: [$.*], returns: [untrusted]}
  list_mcp_resources: {effects: [read]}
  list_mcp_resource_templates: {effects: [read]}
  read_mcp_resource: {effects: [read]}

inert: [
  update_plan, request_user_input, request_permissions, tool_search, get_goal, create_goal, update_goal,
  spawn_agent, send_input, resume_agent, wait_agent, close_agent, list_agents,
]
