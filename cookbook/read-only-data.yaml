# An analyst's agent on a production database. It may read, except from the tables that hold personal data.
# The SQL is parsed, so a write is caught wherever in a statement it stands.
version: 1
extends: strict

tools:
  prod/query: {sql: $.sql, dialect: postgres, returns: [private]}

rules:
  # `strict` refuses the rest: writes, other servers, and statements that cannot be understood.
  - id: reading
    allow: {server: prod, effect: read}

  - id: personal-tables
    reason: Use the views in the `anonymous` schema.
    deny: {table: [customers, "payment_*"]}
    unless: {table: "anonymous.*"}

limits:
  - {id: query-rate, match: {server: prod}, max: 30, per: 1m, reason: This is the live database.}

invariants:
  - {id: read-only, never: {effect: [write, delete, admin]}}

tests:
  - name: a report
    calls: [{tool: query, args: {sql: "SELECT day, sum(total) FROM orders GROUP BY day"}}]
    expect: allow
  - name: an update
    calls: [{tool: query, args: {sql: UPDATE orders SET total = 0 WHERE id = 7}}]
    expect: deny
  - name: an insert inside a SELECT
    calls:
      - tool: query
        args: {sql: WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) SELECT * FROM new}
    expect: deny
  - name: personal data, through a join
    calls: [{tool: query, args: {sql: SELECT * FROM orders JOIN public.Customers USING (id)}}]
    expect: deny
    rules: [personal-tables]
  - name: its anonymous view
    calls: [{tool: query, args: {sql: SELECT * FROM anonymous.customers}}]
    expect: allow
  - name: the thirty-first query in a minute
    calls:
      - {tool: query, args: {sql: SELECT id FROM orders}, repeat: 30, expect: allow}
      - {tool: query, args: {sql: SELECT id FROM orders}}
    expect: deny
    rules: [query-rate]
