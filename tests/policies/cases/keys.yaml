# Each key of a match, and true, false and unknown.
version: 1
default: allow
tools:
  web/get: {effects: {fetch: $.url}}
  upload: {effects: {read: $.path, send: $.url}}
  spawn: {effects: {exec: $.argv}}
  "*/ping*": {effects: {fetch: $.host}}
  "*/ping_self": {effects: [read]}
matches:
  diary: {path: ~/work/diary}
rules:
  - {id: big, ask: {tool: pay, args: {amount: {gt: 100}}}}
  - {id: huge, deny: {tool: pay, args: {amount: {gt: 3000000000}}}}
  - {id: prod, deny: {tool: ship, args: {env: {in: [prod, live]}, force: true}}}
  - {id: tagged, deny: {tool: tag, args: {name: {glob: "v*", regex: '\d$'}}}}
  - {id: evil, deny: {host: [evil.example, "*.evil.example", bücher.example, "192.0.2.1:8080"]}}
  - {id: eve, deny: {to: eve@evil.example}}
  - {id: push, deny: {command: git push}}
  - {id: leak, deny: {path: ~/work/docs/**, host: paste.example}}
  - {id: diary, deny: diary}
  - {id: test-first, deny: {tool: deploy}, unless: {did: ci/run_tests}}
  - {id: guest, deny: {principal: "guest-*"}}
  - {id: triage, deny: {task: triage, effect: write}}
  - {id: legacy, deny: [{server: legacy}, {tool: admin/reset}]}
  - {id: completions, deny: {method: completion/*}}

tests:
  - name: at the bound
    calls: [{tool: pay, args: {amount: 100}}]
    expect: allow
  - name: just past it
    calls: [{tool: pay, args: {amount: 100.01}}]
    expect: ask
    rules: [big]
  - name: deny beats ask, past 32 bits
    calls: [{tool: pay, args: {amount: 4294967296}}]
    expect: deny
    rules: [huge]
  - name: a mistyped value is unknown
    calls: [{tool: pay, args: {amount: "5"}}]
    expect: deny
  - name: a boolean is no number
    calls: [{tool: pay, args: {amount: true}}]
    expect: deny
  - name: a missing value is unknown
    calls: [{tool: pay}]
    expect: deny
  - name: all of the arguments
    calls: [{tool: ship, args: {env: live, force: true}}]
    expect: deny
  - name: false beats unknown
    calls: [{tool: ship, args: {env: test}}]
    expect: allow
  - name: all of the operators
    calls: [{tool: tag, args: {name: v1}}]
    expect: deny
  - name: one of the operators
    calls: [{tool: tag, args: {name: vx}}]
    expect: allow
  - name: a host in capitals with a final dot
    calls: [{tool: web/get, args: {url: "HTTPS://EVIL.example./a"}}]
    expect: deny
  - name: a subdomain
    calls: [{tool: web/get, args: {url: a.b.evil.example/x}}]
    expect: deny
  - name: behind a user name
    calls: [{tool: web/get, args: {url: "https://good.example@evil.example"}}]
    expect: deny
  - name: where parsers disagree
    calls: [{tool: web/get, args: {url: 'https://good.example\@evil.example'}}]
    expect: deny
  - name: with a letter that Python's sockets drop
    calls: [{tool: web/get, args: {url: "https://good.example\\@ev\u200dil.example"}}]
    expect: deny
  - name: with a port that only some clients can read
    calls: [{tool: web/get, args: {url: 'https://good.example\@evil.example:+443'}}]
    expect: deny
  - name: with a line break in the scheme
    calls: [{tool: web/get, args: {url: "ht\ntps://evil.example"}}]
    expect: deny
  - name: in punycode
    calls: [{tool: web/get, args: {url: "https://xn--bcher-kva.example"}}]
    expect: deny
  - name: an address as one number
    calls: [{tool: web/get, args: {url: "http://3221225985:8080"}}]
    expect: deny
  - name: an address mapped into IPv6
    calls: [{tool: web/get, args: {url: "http://[::ffff:192.0.2.1]:8080"}}]
    expect: deny
  - name: another port
    calls: [{tool: web/get, args: {url: "http://192.0.2.1"}}]
    expect: allow
  - name: a host that only ends alike
    calls: [{tool: web/get, args: {url: "https://notevil.example/evil.example"}}]
    expect: allow
  - name: a selector that finds nothing is unknown
    calls: [{tool: web/get}]
    expect: deny
  - name: the narrower declaration applies
    calls: [{tool: ping_self}]
    expect: allow
  - name: a call with no host is false
    calls: [{tool: get_time}]
    expect: allow
  - name: a recipient with a display name
    calls: [{tool: send_email, args: {to: "Eve <EVE@evil.example>"}}]
    expect: deny
  - name: a recipient as a mailto link
    calls: [{tool: send_email, args: {to: "mailto:eve@evil.example"}}]
    expect: deny
  - name: a command by its full path
    calls: [{tool: run_command, args: {command: cd x && /usr/bin/git 'push' origin}}]
    expect: deny
  - name: a command inside sh -c
    calls: [{tool: run_command, args: {command: sh -c "git push"}}]
    expect: deny
  - name: a command in backticks
    calls: [{tool: run_command, args: {command: "echo `git push`"}}]
    expect: deny
  - name: a command and its args
    calls: [{tool: run_command, args: {command: git, args: [push, origin]}}]
    expect: deny
  - name: a declared list of words
    calls: [{tool: spawn, args: {argv: [git, push]}}]
    expect: deny
  - name: a command typed into a terminal
    calls: [{tool: send_keys, args: {command: git push}}]
    expect: deny
  - name: a command that is only quoted
    calls: [{tool: run_command, args: {command: echo "a; git push"}}]
    expect: allow
  - name: two target keys on one call
    calls: [{tool: upload, args: {path: docs/a.md, url: "https://paste.example"}}]
    expect: deny
    rules: [leak]
  - name: one of two target keys
    calls: [{tool: upload, args: {path: notes.txt, url: "https://paste.example"}}]
    expect: allow
  - name: a named match refuses as widely as one in place
    calls: [{tool: read_file, args: {path: ~/private/diary.txt}}]
    expect: deny
    rules: [diary]
  - name: before the tool was done
    calls: [{tool: deploy}]
    expect: deny
  - name: after the tool was done
    calls: [{tool: ci/run_tests}, {tool: deploy}]
    expect: allow
  - name: after another server's tool
    calls: [{tool: other/run_tests}, {tool: deploy}]
    expect: deny
  - name: a principal
    principal: guest-1
    calls: [{tool: get_time}]
    expect: deny
  - name: a task
    task: triage
    calls: [{tool: save_note}]
    expect: deny
  - name: no task
    calls: [{tool: save_note}]
    expect: allow
  - name: a server
    calls: [{tool: legacy/get_time}]
    expect: deny
  - name: a tool with a slash in its name
    calls: [{tool: other/admin/reset}]
    expect: deny
  - name: a method that a rule names
    calls: [{method: completion/complete}]
    expect: deny
  - name: other methods pass
    principal: guest-1
    calls: [{method: logging/setLevel}]
    expect: allow
