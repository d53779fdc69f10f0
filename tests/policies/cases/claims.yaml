version: 1
default: deny
rules:
  - {id: staff, allow: {claim: [groups=admin, email=*@corp.example]}}
  - {id: contractors, deny: {tool: deploy, claim: groups=contractor}, unless: {claim: scope=deploy}}
tests:
  - {name: no claims, calls: [{tool: read}], expect: deny}
  - {name: any one claim will do, claims: [groups=dev, groups=admin], calls: [{tool: read}], expect: allow}
  - {name: a glob, claims: [email=ada@corp.example], calls: [{tool: read}], expect: allow}
  - {name: the whole value counts, claims: [groups=administrators], calls: [{tool: read}], expect: deny}
  - {name: so does the whole name, claims: [old.groups=admin], calls: [{tool: read}], expect: deny}
  - name: they last all through a session
    claims: [groups=admin, groups=contractor]
    calls: [{tool: read, expect: allow}, {tool: deploy}]
    expect: deny
    rules: [contractors]
  - name: one claim lifts what another fires
    claims: [groups=admin, groups=contractor, scope=deploy]
    calls: [{tool: deploy}]
    expect: allow
