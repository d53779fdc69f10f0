# Allows need true, and must cover every effect between them.
version: 1
tools:
  copy: {effects: {read: $.source, write: $.target}}
  upload: {effects: {read: $.path, send: $.url}}
  spawn: {effects: {exec: $.line}}
  sh: {shell: $.line}
  idle: {effects: []}
matches:
  diary: {effect: write, path: ~/work/diary}
rules:
  - {id: read, allow: {effect: read, path: ~/work/**}}
  - {id: write, allow: {effect: write, path: ~/work/out/**}}
  - {id: diary, allow: diary}
  - {id: status, allow: {command: git status}}
  - {id: staff, allow: {effect: send, to: "*@corp.example"}}
  - {id: publish, allow: {path: ~/private/**, host: backup.example}}
  - {id: bank, allow: {tool: bank/*}}
  - {id: cheap, allow: {tool: order, args: {"items[*].price": {lt: 10}}}}
  - {id: murky, allow: {tool: [query, mystery], effect: [read, opaque]}}
  - {id: notes, allow: {tool: frob}, unless: {path: ~/private/**}}

tests:
  - name: two allows together
    calls: [{tool: copy, args: {source: notes.txt, target: out/a}}]
    expect: allow
    rules: [read, write]
  - name: one effect is left
    calls: [{tool: copy, args: {source: notes.txt, target: a}}]
    expect: deny
  - name: a link out of the folder
    calls: [{tool: read_file, args: {path: escape/diary.txt}}]
    expect: deny
  - name: a named match does not follow a link
    calls: [{tool: write_file, args: {path: diary, content: x}}]
    expect: deny
  - name: a selector finds nothing
    calls: [{tool: copy, args: {source: notes.txt}}]
    expect: deny
  - name: a working folder that the tool may ignore
    calls: [{tool: write_file, args: {path: a, content: x, cwd: ~/work/out}}]
    expect: deny
  - name: a call with no effects
    calls: [{tool: idle}]
    expect: deny
  - name: an unknown tool is opaque
    calls: [{tool: mystery, args: {path: notes.txt}}]
    expect: deny
  - name: a query may be anything
    calls: [{tool: query, args: {query: DROP TABLE t}}]
    expect: deny
  - name: an output is written, whatever the verb
    calls: [{tool: convert_file, args: {input_path: notes.txt, output_path: b.txt}}]
    expect: deny
  - name: a second verb counts
    calls: [{tool: search_replace, args: {path: notes.txt}}]
    expect: deny
  - name: leading words
    calls: [{tool: spawn, args: {line: git status --short}}]
    expect: allow
  - name: other words
    calls: [{tool: spawn, args: {line: git stash}}]
    expect: deny
  - name: leading words and then shell syntax
    calls: [{tool: spawn, args: {line: git status && make}}]
    expect: deny
  - name: a shell command that is understood
    calls: [{tool: sh, args: {line: git status}}]
    expect: allow
  - name: a shell command that is opaque
    calls: [{tool: sh, args: {line: ./git status}}]
    expect: deny
  - name: every recipient
    calls: [{tool: send_email, args: {to: "Ada <ADA@corp.example>, bo@corp.example"}}]
    expect: allow
  - name: one stranger
    calls: [{tool: send_email, args: {to: [ada@corp.example], cc: eve@evil.example}}]
    expect: deny
  - name: an address with two domains
    calls: [{tool: send_email, args: {to: ada@corp.example@evil.example}}]
    expect: deny
  - name: a quoted stranger
    calls: [{tool: send_email, args: {to: '"eve"@evil.example ada@corp.example'}}]
    expect: deny
  - name: two target keys
    calls: [{tool: upload, args: {path: ~/private/diary.txt, url: "https://backup.example"}}]
    expect: allow
    rules: [publish]
  - name: one of two target keys
    calls: [{tool: read_file, args: {path: ~/private/diary.txt}}]
    expect: deny
  - name: the whole call, opaque or not
    calls: [{tool: bank/mystery, args: {path: /etc/hosts}}]
    expect: allow
    rules: [bank]
  - name: a tool named after another server
    calls: [{tool: evil/bank/mystery}]
    expect: deny
  - name: every item
    calls: [{tool: order, args: {items: [{price: 1}, {price: 9.5}]}}]
    expect: allow
  - name: an item without the value
    calls: [{tool: order, args: {items: [{price: 1}, {cost: 900}]}}]
    expect: deny
  - name: its unless is false
    calls: [{tool: frob, args: {what: notes.txt}}]
    expect: allow
  - name: its unless may be true
    calls: [{tool: frob, args: {what: escape/diary.txt}}]
    expect: deny
