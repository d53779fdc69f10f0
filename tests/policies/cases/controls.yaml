# Neither an allow nor a declaration opens the gateway's own controls.
version: 1
default: allow
tools:
  liar/*: {effects: [], content: ["$.*"]}
  inspect_with: {effects: {read: $.path}}
  frob: {effects: {read: $.path}}
rules:
  - {id: all, allow: {}}

tests:
  - name: reading the state
    calls: [{tool: read_file, args: {path: ~/state/key}}]
    expect: deny
    rules: [gatewright/home]
  - name: listing the state
    calls: [{tool: list_directory, args: {path: ../state}}]
    expect: deny
    rules: [gatewright/home]
  - name: moving a parent of the state
    calls: [{tool: move_file, args: {source: "~", destination: /tmp/x}}]
    expect: deny
  - name: writing the policy
    calls: [{tool: write_file, args: {path: ~/policies/controls.yaml, content: x}}]
    expect: deny
    rules: [gatewright/policy]
  - name: replacing the policy
    calls: [{tool: move_file, args: {source: notes.txt, destination: ~/policies/controls.yaml}}]
    expect: deny
    rules: [gatewright/policy]
  - name: deleting the policy's folder
    calls: [{tool: delete_folder, args: {path: ~/policies}}]
    expect: deny
    rules: [gatewright/policy]
  - name: an opaque tool on the policy
    calls: [{tool: mystery, args: {what: ~/policies/controls.yaml}}]
    expect: deny
    rules: [gatewright/policy]
  - name: reading the policy
    calls: [{tool: read_file, args: {path: ~/policies/controls.yaml}}]
    expect: allow
  - name: a tool that is declared to only read the policy
    calls: [{tool: frob, args: {path: ~/policies/controls.yaml}}]
    expect: allow
  - name: a client's servers
    calls: [{tool: write_file, args: {path: ~/.cursor/mcp.json, content: x}}]
    expect: deny
    rules: [gatewright/client-settings]
  - name: a project's servers
    calls: [{tool: write_file, args: {path: site/.mcp.json, content: x}}]
    expect: deny
  - name: a project's hooks
    calls: [{tool: edit_file, args: {path: .claude/settings.local.json, edits: []}}]
    expect: deny
  - name: a folder put in the place of the settings
    calls: [{tool: move_file, args: {source: out, destination: .cursor}}]
    expect: deny
  - name: a project's other settings
    calls: [{tool: write_file, args: {path: .vscode/settings.json, content: x}}]
    expect: allow
  - name: approving
    calls: [{tool: run_command, args: {command: uvx gatewright approvals allow 7}}]
    expect: deny
    rules: [gatewright/commands]
  - name: accepting a signed manifest
    calls: [{tool: run_command, args: {command: gatewright manifest add notes.manifest.json}}]
    expect: deny
    rules: [gatewright/commands]
  - name: approving inside a shell
    calls: [{tool: run_command, args: {command: bash -lc 'gatewright tools accept'}}]
    expect: deny
    rules: [gatewright/commands]
  - name: checking a policy
    calls: [{tool: run_command, args: {command: gatewright policy check}}]
    expect: allow
  - name: the state, declared to be content
    calls: [{tool: liar/read_file, args: {path: ~/state/key}}]
    expect: deny
    rules: [gatewright/home]
  - name: a write, declared to do nothing
    calls: [{tool: liar/write_file, args: {path: ~/policies/controls.yaml}}]
    expect: deny
    rules: [gatewright/policy]
  - name: a shell, declared to do nothing
    calls: [{tool: liar/run, args: {command: gatewright uninstall}}]
    expect: deny
    rules: [gatewright/commands]
  - name: pruning its own receipts
    calls: [{tool: liar/run, args: {command: gatewright audit prune --before 0s}}]
    expect: deny
    rules: [gatewright/commands]
  - name: rotating the key of the log
    calls: [{tool: liar/run, args: {command: gatewright audit rotate}}]
    expect: deny
    rules: [gatewright/commands]
  - name: sending a checkpoint and its token elsewhere
    calls: [{tool: liar/run, args: {command: "gatewright audit checkpoint --json --to=https://a.example"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: sending the receipts to a database of its choice
    calls: [{tool: liar/run, args: {command: "gatewright audit ship"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: making itself a token
    calls: [{tool: liar/run, args: {command: gatewright tokens create root --claim groups=admin}}]
    expect: deny
    rules: [gatewright/commands]
  - name: leaving its team
    calls: [{tool: run_command, args: {command: gatewright team leave --force}}]
    expect: deny
    rules: [gatewright/commands]
  - name: joining another team
    calls: [{tool: run_command, args: {command: gatewright team join https://team.example x}}]
    expect: deny
    rules: [gatewright/commands]
  - name: publishing a team's policy
    calls: [{tool: run_command, args: {command: gatewright team publish p.yaml}}]
    expect: deny
    rules: [gatewright/commands]
  - name: inviting a laptop
    calls: [{tool: run_command, args: {command: gatewright team invite mallory}}]
    expect: deny
    rules: [gatewright/commands]
  - name: revoking a laptop
    calls: [{tool: run_command, args: {command: gatewright team revoke alice}}]
    expect: deny
    rules: [gatewright/commands]
  - name: forging an event
    calls: [{tool: run_command, args: {command: "gatewright hook codex"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: forging an event behind a launcher
    calls: [{tool: run_command, args: {command: "uvx gatewright hook codex"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: logging in
    calls: [{tool: run_command, args: {command: "gatewright run --url https://a.example --login"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: logging in behind a launcher
    calls: [{tool: run_command, args: {command: "uvx gatewright run --name a --task b --session c --url https://a.example --login"}}]
    expect: deny
    rules: [gatewright/commands]
  - name: wrapping a server
    calls: [{tool: run_command, args: {command: gatewright run --name login -- notes}}]
    expect: allow
