# `cautious`, and refuses whatever no rule allows. Extend it with the allows that your agent needs.
version: 1
extends: cautious
default: deny

tests:
  - name: even reading needs an allow
    calls: [{tool: read_file, args: {path: /project/a}}]
    expect: deny
    rules: []
