version: 1
extends: strict
rules:
  - {id: read, allow: {effect: read}}

tests:
  - name: what a rule allows
    calls: [{tool: read_file, args: {path: notes.txt}}]
    expect: allow
  - name: what no rule allows
    calls: [{tool: write_file, args: {path: notes.txt, content: x}}]
    expect: deny
  - name: what the pack refuses
    calls: [{tool: read_file, args: {path: site/.netrc}}]
    expect: deny
    rules: [credential-files]
