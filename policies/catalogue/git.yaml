# mcp-server-git
tools:
  git_status: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  git_log: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  git_branch: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  git_diff_staged: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  git_diff_unstaged: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  # git takes a file where it expects a revision, so `target` and `revision` are not content.
  git_diff: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}
  git_show: {effects: {read: $.repo_path}, folder: $.repo_path, returns: [private]}

  git_init: {effects: {write: $.repo_path}, folder: $.repo_path}  # older releases only
  git_add: {effects: {write: [$.repo_path, $.files]}, folder: $.repo_path}
  git_reset: {effects: {write: $.repo_path}, folder: $.repo_path}  # unstages; no work is lost
  git_commit: {effects: {write: $.repo_path}, folder: $.repo_path, content: [$.message]}
  git_checkout: {effects: {write: $.repo_path}, folder: $.repo_path}
  git_create_branch: {effects: {write: $.repo_path}, folder: $.repo_path, content: [$.branch_name]}
