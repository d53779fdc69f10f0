# @modelcontextprotocol/server-filesystem
tools:
  read_file: {effects: {read: $.path}, returns: [private]}  # the older name of read_text_file
  read_text_file: {effects: {read: $.path}, returns: [private]}
  read_media_file: {effects: {read: $.path}, returns: [private]}
  read_multiple_files: {effects: {read: $.paths}, returns: [private]}
  get_file_info: {effects: {read: $.path}, returns: [private]}

  list_allowed_directories: {effects: [read]}
  list_directory: {effects: {read: $.path}, returns: [private]}
  list_directory_with_sizes: {effects: {read: $.path}, returns: [private]}
  directory_tree: {effects: {read: $.path}, content: [$.excludePatterns], returns: [private]}
  search_files: {effects: {read: $.path}, content: [$.pattern, $.excludePatterns], returns: [private]}

  create_directory: {effects: {write: $.path}}
  write_file: {effects: {write: $.path}, content: [$.content]}
  move_file: {move: {from: $.source, to: $.destination}}
  # The reply is a diff, even on a dry run, so an edit also reads the file.
  edit_file:
    effects: {read: $.path, write: $.path}
    content: ["$.edits[*].oldText", "$.edits[*].newText"]
    returns: [private]
