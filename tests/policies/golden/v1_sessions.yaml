# The keys of version 1 that need a session. Every later version must load this, so it never changes.
version: 1
extends: cautious
changed_tools: repin
tools:
  db/query: {sql: $.sql, dialect: postgres}
  bank/send_money: {effects: {pay: $.to}, validate: true}
rules:
  - {id: salaries, deny: {table: salaries}}
  - {id: late-mail, ask: {session: suspicious, flag: unvouched}}
limits:
  - {id: spend, match: {tool: send_money}, sum: $.amount, max: 500, per: 1d}
findings:
  - {when: {tool: web/fetch}, injection: block, secret: redact}

tests:
  - name: a table
    calls: [{tool: run_sql, args: {sql: SELECT * FROM hr.Salaries}}]
    expect: deny
    rules: [salaries]
