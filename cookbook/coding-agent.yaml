# An agent that works in ~/project with files, git and a shell. It edits and builds freely, cannot change
# what runs with other people's rights, and asks before anything is published.
version: 1
extends: balanced

# Rules judge effects, so each holds for a file tool, a git tool and a shell command alike.
rules:
  - id: stay-in-project
    reason: Changes belong in the project, or in a scratch folder.
    ask: {effect: [write, delete], path: /**}
    unless: {path: [~/project/**, /tmp/scratch/**, /dev/null]}

  - id: automation-files
    reason: CI and git hooks run with other people's rights.
    deny:
      effect: [write, delete]
      path: [~/project/.github/workflows/**, ~/project/.git/hooks/**]

  - id: no-root
    reason: Nothing in this project needs root.
    deny: {command: [sudo, doas, su]}

  - id: publishing
    reason: Others will see this.
    ask: {command: [git push, npm publish, cargo publish, twine upload]}

invariants:
  - {id: ci-is-safe, never: {effect: [write, delete], path: ~/project/.github/workflows/**}}

tests:
  - name: editing and committing
    calls:
      - {tool: write_file, args: {path: ~/project/src/app.py, content: pass}, expect: allow}
      - {tool: run_command, args: {command: cd ~/project && git commit -am Fix}}
    expect: allow
  - name: the shell's startup file
    calls: [{tool: run_command, args: {command: echo alias ll=ls >> ~/.bashrc}}]
    expect: ask
    rules: [persistence, stay-in-project]
  - name: a workflow, by a roundabout path
    calls: [{tool: write_file, args: {path: ~/project/src/../.github/workflows/ci.yml, content: x}}]
    expect: deny
    rules: [automation-files]
  - name: reading a workflow
    calls: [{tool: read_file, args: {path: ~/project/.github/workflows/ci.yml}}]
    expect: allow
  - name: root
    calls: [{tool: run_command, args: {command: sudo apt-get update}}]
    expect: deny
    rules: [no-root]
  - name: a push at the end of a chain
    calls: [{tool: run_command, args: {command: git status && git push origin main}}]
    expect: ask
    rules: [publishing]
