# Cursor's built-in tools. Its reference names no arguments but the shell's, so each known spelling is read.
tools:
  Shell: {shell: $.command, folder: $.cwd, content: [$.description]}

  Read: {effects: {read: &file [$.file_path, $.path, $.target_file]}, returns: [private]}
  ReadLints: {effects: [read]}
  LS: &list {list: [&folder [$.file_path, $.path, $.target_directory]], returns: [private]}
  List: *list
  Glob: {list: [*folder, [$.glob_pattern, $.pattern]], content: [$.*], returns: [private]}
  Grep: {search: [*folder, $.glob], content: [$.pattern, $.glob], returns: [private]}
  SemanticSearch: {search: [$.target_directories], content: [$.query], returns: [private]}

  Write: {effects: {write: *file}, content: [$.content, $.contents, $.old_string, $.new_string, $.edits]}
  StrReplace: &edit {effects: {read: *file, write: *file}, content: [$.old_string, $.new_string]}
  Edit: *edit
  EditNotebook:
    effects: {read: $.target_notebook, write: $.target_notebook}
    content: [$.old_string, $.new_string]
  Delete: {remove: [*file], effects: []}

  WebFetch: {effects: {fetch: $.url}, returns: [untrusted]}
  WebSearch: {effects: [fetch], content: [$.*], returns: [untrusted]}

inert: [Task, TodoWrite, AskQuestion, CreatePlan, SwitchMode, Await]
