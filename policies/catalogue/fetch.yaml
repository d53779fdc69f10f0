# mcp-server-fetch
tools:
  fetch: {effects: {fetch: $.url}, returns: [untrusted]}
