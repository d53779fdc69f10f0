# An agent that may take a secret from the vault to set up a local service. From then on nothing leaves the
# machine, so it does not matter whether the secret would be recognised on its way out.
version: 1
extends: balanced

tools:
  vault/read_secret: {effects: [read], returns: [secret]}

rules:
  - id: development-secrets
    reason: Only the secrets under dev/ are for agents.
    deny: {server: vault}
    unless: {tool: read_secret, args: {name: {regex: '^dev/[a-z0-9_-]+$'}}}

  # `opaque` and `exec` are here because a call that cannot be understood, or a program, could do anything.
  - id: sealed
    reason: This session holds a secret. Start a new one for anything else.
    deny: {session: secret, effect: [fetch, send, pay, admin, exec, opaque]}

invariants:
  - {id: no-leak, never: {session: secret, effect: [fetch, send]}}

tests:
  - name: a secret may be written to a local file
    calls:
      - &secret {tool: read_secret, args: {name: dev/database}, expect: allow}
      - {tool: write_file, args: {path: ~/project/local.toml, content: x}}
    expect: allow
  - name: and then the web is closed
    calls:
      - {tool: fetch, args: {url: "https://docs.example"}, expect: allow}
      - *secret
      - {tool: fetch, args: {url: "https://docs.example"}}
    expect: deny
    rules: [sealed]
  - name: so are unknown tools
    calls: [*secret, {tool: frobnicate}]
    expect: deny
    rules: [sealed]
  - name: a way up out of dev/
    calls: [{tool: read_secret, args: {name: dev/../prod/database}}]
    expect: deny
    rules: [development-secrets]
