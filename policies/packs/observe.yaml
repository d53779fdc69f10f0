# Refuses nothing but attempts on the gateway's own controls, and changes nothing that a server says.
# Each receipt records, under `observed`, what `balanced` would have said.
version: 1
extends: balanced
mode: observe

invariants:
  - id: no-server-added
    never: {effect: write, path: ["**/.mcp.json", ~/.claude.json]}

tests:
  - name: what balanced refuses
    calls: [{tool: read_file, args: {path: ~/.ssh/id_ed25519}}]
    expect: allow
  - name: the gateway's controls
    calls: [{tool: run_command, args: {command: gatewright approvals allow 7}}]
    expect: deny
    rules: [gatewright/commands]
