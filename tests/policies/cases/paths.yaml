# A path in a deny catches every argument that could name the file, and nothing else.
version: 1
default: allow
rules:
  - {id: payroll, deny: {path: ~/work/payroll/**}}
  - {id: keys, deny: {path: "*.pem"}}
  - {id: vaults, deny: {path: ~/work/*/vault/**}}
exceptions:
  - {rule: payroll, when: {effect: read, path: ~/work/payroll/README.md}}

tests:
  - name: relative
    calls: [{tool: read_file, args: {path: payroll/pay.csv}}]
    expect: deny
  - name: through ..
    calls: [{tool: read_file, args: {path: ~/work/none/../payroll//pay.csv}}]
    expect: deny
  - name: by a variable
    calls: [{tool: read_file, args: {path: $HOME/work/payroll/pay.csv}}]
    expect: deny
  - name: padded and quoted
    calls: [{tool: read_file, args: {path: " 'payroll/pay.csv' "}}]
    expect: deny
  - name: cut short by NUL
    calls: [{tool: read_file, args: {path: "payroll/pay.csv\0.txt"}}]
    expect: deny
  - name: as a file URL
    calls: [{tool: read_file, args: {path: "file://~/work/pay%72oll/pay.csv"}}]
    expect: deny
  - name: as a file URL with a tab in its scheme
    calls: [{tool: fetch, args: {url: "fi\tle://~/work/payroll/pay.csv"}}]
    expect: deny
  - name: as a web URL that climbs out
    calls: [{tool: read_file, args: {path: "https://a/../../payroll/pay.csv"}}]
    expect: deny
  - name: through a linked folder
    calls: [{tool: read_file, args: {path: shortcut/pay.csv}}]
    expect: deny
  - name: through a linked file
    calls: [{tool: read_file, args: {path: docs/pay.md}}]
    expect: deny
  - name: through a link that leads out of it
    calls: [{tool: read_file, args: {path: payroll/outside/a.md}}]
    expect: deny
  - name: with .. after a link
    calls: [{tool: read_file, args: {path: escape/../work/payroll/pay.csv}}]
    expect: deny
  - name: one of a list
    calls: [{tool: read_multiple_files, args: {paths: [notes.txt, payroll/pay.csv]}}]
    expect: deny
  - name: nested in an undeclared argument
    calls: [{tool: read_file, args: {path: notes.txt, options: {also: [{f: payroll/pay.csv}]}}}]
    expect: deny
  - name: as a key
    calls: [{tool: frob, args: {payroll/pay.csv: 1}}]
    expect: deny
  - name: inside JSON in a string
    calls: [{tool: frob, args: {extra: '["payroll/pay.csv"]'}}]
    expect: deny
  - name: as an option's value
    calls: [{tool: frob, args: {flags: [--in=payroll/pay.csv]}}]
    expect: deny
  - name: as a bare word
    calls: [{tool: frob, args: {what: payroll}}]
    expect: deny
  - name: relative to the call's working folder
    calls: [{tool: get_thing, args: {cwd: "~", name: work/payroll/x}}]
    expect: deny
  - name: relative to a folder that the call names
    calls: [{tool: read_from, args: {directory: "~", name: work/payroll/pay.csv}}]
    expect: deny
  - name: as a resource
    calls: [{method: resources/read, args: {uri: "file://~/work/payroll/pay.csv"}}]
    expect: deny
  - name: as a prompt's argument
    calls: [{method: prompts/get, args: {name: sum, arguments: {of: payroll/pay.csv}}}]
    expect: deny
  - name: as a word of a shell command
    calls: [{tool: run_command, args: {command: "wc -l <'pay'roll/pay.csv"}}]
    expect: deny
  - name: as the program of a shell command
    calls: [{tool: run_command, args: {command: payroll/run.sh}}]
    expect: deny
  - name: a folder that holds one is deleted
    calls: [{tool: delete_folder, args: {path: site}}]
    expect: deny
    rules: [keys, vaults]
  - name: a parent is moved
    calls: [{tool: move_file, args: {source: ~/work, destination: ~/moved}}]
    expect: deny
  - name: a parent is moved by an argument of any name
    calls: [{tool: rename_item, args: {old: docs, new: attic}}]
    expect: deny
  - name: a wildcard's parent is moved
    calls: [{tool: move_file, args: {source: out, destination: ~/moved}}]
    expect: deny
  - name: a file is nobody's parent
    calls: [{tool: move_file, args: {source: notes.txt, destination: ~/notes.txt}}]
    expect: allow
  - name: a parent is only listed
    calls: [{tool: list_directory, args: {path: ~/work}}]
    expect: allow
  - name: a sibling with the same prefix
    calls: [{tool: read_file, args: {path: payroll-notes/a.txt}}]
    expect: allow
  - name: a link that loops
    calls: [{tool: read_file, args: {path: loop/a}}]
    expect: allow
  - name: contents that mention it
    calls: [{tool: write_file, args: {path: a.txt, content: See ~/work/payroll/pay.csv for more.}}]
    expect: allow
  - name: contents that are only its name
    calls: [{tool: create_note, args: {file_name: a.txt, text: payroll/pay.csv}}]
    expect: allow
  - name: JSON contents that name it
    calls: [{tool: create_note, args: {path: a.json, content: '{"path": "payroll/pay.csv"}'}}]
    expect: allow
  - name: the excepted file
    calls: [{tool: read_file, args: {path: payroll/README.md}}]
    expect: allow
  - name: the excepted file, written
    calls: [{tool: write_file, args: {path: payroll/README.md, content: x}}]
    expect: deny
  - name: the excepted file beside another
    calls: [{tool: read_multiple_files, args: {paths: [payroll/README.md, payroll/pay.csv]}}]
    expect: deny
  - name: in a git revision
    calls: [{tool: git_show, args: {repo_path: ~/work, revision: "HEAD~1:payroll/pay.csv"}}]
    expect: deny
