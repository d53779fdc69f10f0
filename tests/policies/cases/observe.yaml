# What a file adds to `observe` is enforced.
version: 1
extends: observe
rules:
  - {id: own, deny: {tool: deploy}}

tests:
  - name: a credential file
    calls: [{tool: read_file, args: {path: site/.netrc}}]
    expect: allow
  - name: a deletion
    calls: [{tool: wipe}]
    expect: allow
  - name: its own rule
    calls: [{tool: deploy}]
    expect: deny
    rules: [own]
  - name: the controls
    calls: [{tool: read_file, args: {path: ~/state/key}}]
    expect: deny
    rules: [gatewright/home]
