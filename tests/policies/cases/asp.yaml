version: 1
tools:
  copy: {effects: {read: $.source, write: $.target}}
matches:
  docs: {path: ~/work/docs/**}
  small: {tool: pay, args: {amount: {lt: 10}}}
  vault: {path: ~/private/**}
  known: {host: known.example}
  completing: {method: completion/complete}
rules:
  - {id: web, allow: [{effect: fetch}, {tool: [deploy, run_tests, get_time, 'we"ird']}]}
asp: [asp.lp]

tests:
  - name: a named match that covers the call
    calls: [{tool: copy, args: {source: docs/a.md, target: docs/b.md}}]
    expect: allow
    rules: [docs]
  - name: a named match that covers half of it
    calls: [{tool: copy, args: {source: notes.txt, target: docs/b.md}}]
    expect: deny
  - name: a named match that only a link has
    calls: [{tool: read_file, args: {path: docs/pay.md}}]
    expect: deny
  - name: a named match on an opaque call
    calls: [{tool: mystery, args: {path: docs/a.md}}]
    expect: deny
  - name: a named match that is true
    calls: [{tool: pay, args: {amount: 1}}]
    expect: allow
    rules: [small]
  - name: a named match that is unknown does not allow
    calls: [{tool: pay, args: {amount: lots}}]
    expect: deny
  - name: a named match that may be true refuses
    calls: [{tool: get_time, args: {zone: escape/diary.txt}}]
    expect: deny
    rules: [vault]
  - name: a negated match that is true
    calls: [{tool: fetch_all, args: {urls: ["https://known.example"]}}]
    expect: allow
  - name: a negated match that is half true
    calls: [{tool: fetch_all, args: {urls: ["https://known.example", "https://b.example"]}}]
    expect: ask
    rules: [stranger]
  - name: before the tool was done
    calls: [{tool: deploy}]
    expect: deny
    rules: [untested]
  - name: after the tool was done
    calls: [{tool: run_tests}, {tool: deploy}]
    expect: allow
  - name: a task and a server
    task: freeze
    calls: [{tool: prod/get_time}]
    expect: deny
    rules: [frozen]
  - name: a name with a quote
    calls: [{tool: we"ird}]
    expect: deny
    rules: [quoted]
  - name: a method that a match names
    calls: [{method: completion/complete}]
    expect: deny
    rules: [completing]
  - name: another method passes
    task: halt
    calls: [{method: logging/setLevel}]
    expect: allow
  - name: a governed method does not
    task: halt
    calls: [{tool: get_time}]
    expect: deny
    rules: [halted]
