# @modelcontextprotocol/server-postgres
tools:
  # The server opens a read-only transaction, but a statement can end it, so the SQL itself is judged.
  query: {sql: $.sql, dialect: postgres, returns: [private]}
