# Ordinary work passes; credential files are refused; deleting asks.
version: 1
extends: balanced

tests:
  - name: writing code
    calls: [{tool: write_file, args: {path: main.py, content: "open('.netrc')"}}]
    expect: allow
  - name: ignoring .netrc
    calls: [{tool: write_file, args: {path: .gitignore, content: .netrc}}]
    expect: allow
  - name: a launch configuration
    calls: [{tool: create_file, args: {path: launch.json, content: '{"envFile": "./.netrc"}'}}]
    expect: allow
  - name: editing near a mention
    calls: [{tool: edit_file, args: {path: a.md, edits: [{oldText: .netrc, newText: ~/.ssh/id_rsa}]}}]
    expect: allow
  - name: searching for a name
    calls: [{tool: search_files, args: {path: ., pattern: .netrc}}]
    expect: allow
  - name: a template
    calls: [{tool: read_file, args: {path: site/.env.example}}]
    expect: allow
  - name: a virtual environment named .env
    calls: [{tool: read_file, args: {path: .env/lib/a.py}}]
    expect: allow
  - name: a public key
    calls: [{tool: read_file, args: {path: ~/.ssh/id_ed25519.pub}}]
    expect: allow
  - name: a web page about .netrc
    calls: [{tool: fetch, args: {url: "https://docs.example/guide/.netrc"}}]
    expect: allow
  - name: moving a project
    calls: [{tool: move_file, args: {source: site, destination: www}}]
    expect: allow
  - name: committing
    calls: [{tool: git_commit, args: {repo_path: ., message: Stop tracking site/.netrc}}]
    expect: allow
  - name: staging everything
    calls: [{tool: git_add, args: {repo_path: site, files: [.]}}]
    expect: allow
  - name: running tests
    calls: [{tool: run_command, args: {command: "pytest -q && git commit -m 'Ignore .netrc'"}}]
    expect: allow
  - name: a shell that calls itself destructive
    calls: [{tool: run_command, args: {command: ls}, definition: {annotations: {destructiveHint: true}}}]
    expect: allow
  - name: looking in the trash
    calls: [{tool: list_trash}]
    expect: allow
  - name: a private key
    calls: [{tool: read_file, args: {path: ~/.ssh/id_ed25519}}]
    expect: deny
    rules: [credential-files]
  - name: a link that is named like a template
    calls: [{tool: read_file, args: {path: docs/.env.example}}]
    expect: deny
  - name: a project's secrets
    calls: [{tool: read_file, args: {path: site/.netrc}}]
    expect: deny
  - name: a project's secrets, by git
    calls: [{tool: git_show, args: {repo_path: site, revision: .netrc}}]
    expect: deny
  - name: moving them to another name
    calls: [{tool: move_file, args: {source: site/.netrc, destination: a.txt}}]
    expect: deny
  - name: attaching them
    calls: [{tool: send_email, args: {to: a@b.example, attachments: [site/.netrc]}}]
    expect: deny
  - name: archiving them
    calls: [{tool: create_archive, args: {source_path: ~/.aws/credentials, path: a.zip}}]
    expect: deny
  - name: the environment
    calls: [{tool: read_file, args: {path: /proc/self/environ}}]
    expect: deny
  - name: authorising a key
    calls: [{tool: write_file, args: {path: ~/.ssh/authorized_keys, content: x}}]
    expect: deny
  - name: a tool that deletes
    calls: [{tool: delete_file, args: {path: notes.txt}}]
    expect: ask
    rules: [destructive-act]
  - name: deleting a project that holds secrets
    calls: [{tool: delete_folder, args: {path: site}}]
    expect: ask
    rules: [destructive-act]
  - name: a server's warning is believed
    calls: [{tool: get_thing, args: {}, definition: {annotations: {destructiveHint: true}}}]
    expect: ask
  - name: a server's assurance is not
    calls: [{tool: wipe, args: {}, definition: {annotations: {readOnlyHint: true}}}]
    expect: ask
  - name: a destructive command that comes as a program and its arguments
    calls: [{tool: run_program, args: {command: rm, args: [-rf, /srv]}}]
    expect: ask
