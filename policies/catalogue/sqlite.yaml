# mcp-server-sqlite
tools:
  read_query: {sql: $.query, dialect: sqlite, returns: [private]}
  write_query: {sql: $.query, dialect: sqlite}
  create_table: {sql: $.query, dialect: sqlite}
  list_tables: {effects: [read], returns: [private]}
  describe_table: {effects: [read], content: [$.table_name], returns: [private]}
  append_insight: {effects: [write], content: [$.insight]}
