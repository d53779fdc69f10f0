# Version 1 of the language, as first shipped. Never edit this: every release must decide it the same way.
version: 1
extends: balanced
default: ask
tools:
  mail/send_email: {effects: {send: $.recipients}}
  web/fetch: {effects: {fetch: $.url}, returns: [untrusted]}
  sh/run: {shell: $.command}
  db/query: {sql: $.sql, dialect: postgres}
  files/shift: {move: {from: $.old, to: $.new}, folder: $.base, content: [$.note]}
matches:
  office: &office {path: ~/work/**}
  night-job: {task: "nightly-*"}
rules:
  - id: ledgers
    deny: {path: ~/work/payroll/**}
    reason: Ledgers are for the finance team.
  - id: large-transfer
    ask: {tool: bank/send_money, args: {amount: {gt: 250.5}, currency: {in: [EUR, USD]}}}
  - id: untested
    deny: {tool: release}
    unless: {did: ci/run_tests}
  - id: leak
    deny: {effect: [send, fetch], session: secret}
  - id: everyday
    allow:
      - {<<: *office, effect: [read, write]}
      - {to: "*@corp.example"}
      - {host: "*.docs.example"}
      - {server: [bank, ci]}
      - {tool: release, principal: ada}
  - {id: no-push, deny: {command: git push}}
  - {id: no-completion, deny: {method: completion/complete}}
exceptions:
  - {rule: ledgers, when: {effect: read, path: ~/work/payroll/README.md}}
  - {rule: destructive-act, when: {tool: ci/clear_cache}}
asp: [v1.lp]

tests:
  - name: work
    calls: [{tool: write_file, args: {path: main.py, content: x}}]
    expect: allow
  - name: the default
    calls: [{tool: write_file, args: {path: ~/a, content: x}}]
    expect: ask
  - name: a rule
    calls: [{tool: files/shift, args: {base: payroll, old: pay.csv, new: b.csv}}]
    expect: deny
    rules: [ledgers]
  - name: an exception
    calls: [{tool: read_file, args: {path: payroll/README.md}}]
    expect: allow
  - name: the pack
    calls: [{tool: read_file, args: {path: ~/.ssh/id_ed25519}}]
    expect: deny
    rules: [credential-files]
  - name: an exception to the pack
    calls: [{tool: ci/clear_cache}]
    expect: allow
  - name: an amount
    calls: [{tool: bank/send_money, args: {amount: 251, currency: EUR}}]
    expect: ask
    rules: [large-transfer]
  - name: a recipient
    calls: [{tool: mail/send_email, args: {recipients: [ada@corp.example]}}]
    expect: allow
  - name: a host
    calls: [{tool: web/fetch, args: {url: "https://api.docs.example/a"}}]
    expect: allow
  - name: a command
    calls: [{tool: sh/run, args: {command: git push}}]
    expect: deny
    rules: [no-push]
  - name: a method
    calls: [{method: completion/complete}]
    expect: deny
    rules: [no-completion]
  - name: an order of calls
    calls: [{tool: ci/run_tests}, {tool: release}]
    expect: allow
  - name: ASP
    task: nightly-1
    calls: [{tool: write_file, args: {path: main.py, content: x}}]
    expect: deny
    rules: [asleep]
