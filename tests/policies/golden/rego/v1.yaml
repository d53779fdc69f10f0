# Rego in version 1. Every later version must load this, so it never changes.
version: 1
default: allow
tools:
  mail/send: {effects: {send: $.to}}
rego: [v1.rego]

tests:
  - {calls: [{tool: scale, args: {target: Production}}], expect: deny, rules: [prod]}
  - {calls: [{tool: scale, args: {target: [prod]}}], expect: deny, rules: [gatewright/error]}
  - {calls: [{tool: scale, args: {target: staging}}], expect: allow}
  - {calls: [{tool: mail/send, args: {to: ada@example.org}}], expect: ask, rules: [outside-mail]}
  - {calls: [{tool: release}], expect: ask, rules: [untested]}
  - {calls: [{tool: run_tests}, {tool: release}], expect: allow}
