# OpenCode's built-in tools
tools:
  bash: {shell: $.command, folder: $.workdir, content: [$.description]}
  execute: {effects: [read], content: [$.*]}  # Code Mode: each tool that its script calls is judged next

  read: {effects: {read: $.filePath}, returns: [private]}
  list: {list: [$.path], content: [$.*], returns: [private]}
  glob: {list: [$.path, $.pattern], content: [$.*], returns: [private]}
  grep: {search: [$.path, $.include], content: [$.*], returns: [private]}
  lsp: {effects: {read: $.filePath}, content: [$.query], returns: [private]}

  write: {effects: {write: $.filePath}, content: [$.content]}
  edit: {effects: {read: $.filePath, write: $.filePath}, content: [$.oldString, $.newString]}
  apply_patch: {patch: [$.patchText], content: [$.patchText]}

  webfetch: {effects: {fetch: $.url}, returns: [untrusted]}
  websearch: {effects: [fetch], content: [$.*], returns: [untrusted]}
  list_mcp_resources: {effects: [read]}
  list_mcp_resource_templates: {effects: [read]}
  read_mcp_resource: {effects: [read]}

inert: [task, skill, todowrite, todoread, question, plan_enter, plan_exit, invalid]
