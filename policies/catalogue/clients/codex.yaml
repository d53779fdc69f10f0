# Codex's built-in tools, under the names that its hooks give them. A namespace is joined to the name.
tools:
  Bash: {shell: $.command, folder: $.workdir, input: hidden}
  write_stdin: {typed: [$.chars], content: [$.chars]}
  apply_patch: {patch: [[$.command, $.input, $.patch]], folder: $.workdir, content: [$.command, $.input, $.patch]}
  view_image: {effects: {read: $.path}, returns: [private]}
  web_search: {effects: [fetch], content: [$.*], returns: [untrusted]}
  webrun: {reader: web run, content: [$.*], returns: [untrusted]}
  image_genimagegen: {effects: [read], content: [$.prompt]}
  list_mcp_resources: {effects: [read]}
  list_mcp_resource_templates: {effects: [read]}
  read_mcp_resource: {effects: [read]}

inert: [
  update_plan, request_user_input, request_permissions, tool_search, get_goal, create_goal, update_goal,
  spawn_agent, send_input, resume_agent, wait_agent, close_agent, list_agents, list_agent_models, get_context_remaining,
  new_context, wait_for_environment, list_available_plugins_to_install, clockcurr_time, clocksleep,
  message_userrequest_user_input, goalsget_goal, goalscreate_goal, goalsupdate_goal,
  multi_agent_v1spawn_agent, multi_agent_v1send_input, multi_agent_v1resume_agent, multi_agent_v1wait_agent,
  multi_agent_v1close_agent, collaborationspawn_agent, collaborationsend_message, collaborationfollowup_task,
  collaborationwait_agent, collaborationinterrupt_agent, collaborationlist_agents,
]
