# github/github-mcp-server, with the names that it has retired, and @modelcontextprotocol/server-github
#
# An entry applies by name on any server, and `delete_file` elsewhere may mean a local file. So `path` is
# content only where an effect needs `$.owner`, which a local tool does not have.
tools:
  # Reading. Anyone can write an issue, a commit message or a file, and the repository may be private.
  actions_get: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  actions_list: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  download_workflow_run_artifact: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  find_duplicate: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_code_quality_finding: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_code_scanning_alert: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_commit: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_dependabot_alert: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_discussion: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_discussion_comments: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_file_blame: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_file_contents: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_gist: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_global_security_advisory: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_issue: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_issue_comments: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_job_logs: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_label: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_latest_release: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_notification_details: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_project: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_project_field: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_project_item: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_comments: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_diff: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_files: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_review_comments: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_reviews: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_pull_request_status: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_release_by_tag: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_repository_tree: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_tag: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow_job: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow_job_logs: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow_run: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow_run_logs: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  get_workflow_run_usage: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  issue_dependency_read: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  issue_read: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_branches: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_code_scanning_alerts: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_commits: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_dependabot_alerts: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_discussion_categories: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_discussions: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_gists: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_global_security_advisories: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_issue_fields: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_issue_types: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_issues: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_label: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_notifications: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_org_repository_security_advisories: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_project_fields: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_project_items: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  list_projects: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  list_pull_requests: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_releases: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_repository_security_advisories: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_starred_repositories: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_sub_issues: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_tags: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_workflow_jobs: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_workflow_run_artifacts: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_workflow_runs: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  list_workflows: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  projects_get: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  projects_list: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  pull_request_read: {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  search_code: {effects: {fetch: api.github.com}, content: [$.query, $.q], returns: [private, untrusted]}
  search_commits: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  search_issues: {effects: {fetch: api.github.com}, content: [$.query, $.q], returns: [private, untrusted]}
  search_orgs: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  search_pull_requests: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  search_repositories: {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  search_users: {effects: {fetch: api.github.com}, content: [$.query, $.q], returns: [private, untrusted]}

  # Reading the account
  get_me: {effects: {fetch: api.github.com}, returns: [private]}
  get_team_members: {effects: {fetch: api.github.com}, returns: [private]}
  get_teams: {effects: {fetch: api.github.com}, returns: [private]}
  list_repository_collaborators: {effects: {fetch: api.github.com}, returns: [private]}
  ui_get: {effects: {fetch: api.github.com}, returns: [private]}

  # Reading alerts that quote the leaked secret
  get_secret_scanning_alert: {effects: {fetch: api.github.com}, returns: [secret]}
  list_secret_scanning_alerts: {effects: {fetch: api.github.com}, returns: [secret]}

  # Posting where others read
  add_comment_to_pending_review: {effects: {send: $.owner}, content: [$.body, $.path]}
  add_issue_comment: {effects: {send: $.owner}, content: [$.body]}
  add_issue_comment_reaction: {effects: {send: $.owner}, content: [$.content]}
  add_issue_reaction: {effects: {send: $.owner}, content: [$.content]}
  add_project_item: {effects: {send: $.owner}}
  add_pull_request_review_comment: {effects: {send: $.owner}, content: [$.body, $.path]}
  add_pull_request_review_comment_reaction: {effects: {send: $.owner}, content: [$.content]}
  add_pull_request_review_comment_to_pending_review: {effects: {send: $.owner}, content: [$.body, $.path]}
  add_reply_to_pull_request_comment: {effects: {send: $.owner}, content: [$.body]}
  add_sub_issue: {effects: {send: $.owner}}
  create_and_submit_pull_request_review: {effects: {send: $.owner}, content: [$.body]}
  create_branch: {effects: {send: $.owner}}
  create_gist: {effects: [send], content: [$.content, $.description, $.filename]}
  create_issue: {effects: {send: $.owner}, content: [$.title, $.body]}
  create_or_update_file: {effects: {send: $.owner}, content: [$.message, $.content, $.path]}
  create_pending_pull_request_review: {effects: {send: $.owner}}
  create_pull_request: {effects: {send: $.owner}, content: [$.title, $.body]}
  create_pull_request_review:
    effects: {send: $.owner}
    content: [$.body, "$.comments[*].path", "$.comments[*].body"]
  create_repository: {effects: [send], content: [$.description]}
  discussion_comment_write: {effects: [send], content: [$.body]}
  fork_repository: {effects: [send]}
  issue_dependency_write: {effects: {send: $.owner}}
  issue_write: {effects: {send: $.owner}, content: [$.title, $.body]}
  label_write: {effects: {send: $.owner}, content: [$.description]}
  merge_pull_request: {effects: {send: $.owner}, content: [$.commit_title, $.commit_message]}
  projects_write: {effects: {send: $.owner}, content: [$.title, $.body]}
  pull_request_review_write: {effects: {send: $.owner}, content: [$.body]}
  push_files: {effects: {send: $.owner}, content: [$.message, "$.files[*].path", "$.files[*].content"]}
  remove_sub_issue: {effects: {send: $.owner}}
  reprioritize_sub_issue: {effects: {send: $.owner}}
  request_copilot_review: {effects: {send: $.owner}}
  request_pull_request_reviewers: {effects: {send: $.owner}}
  resolve_review_thread: {effects: [send]}
  set_issue_fields: {effects: {send: $.owner}}
  sub_issue_write: {effects: {send: $.owner}}
  submit_pending_pull_request_review: {effects: {send: $.owner}, content: [$.body]}
  unresolve_review_thread: {effects: [send]}
  update_gist: {effects: [send], content: [$.content, $.description, $.filename]}
  update_issue: {effects: {send: $.owner}, content: [$.title, $.body]}
  update_issue_assignees: {effects: {send: $.owner}}
  update_issue_body: {effects: {send: $.owner}, content: [$.body]}
  update_issue_labels: {effects: {send: $.owner}}
  update_issue_milestone: {effects: {send: $.owner}}
  update_issue_state: {effects: {send: $.owner}, content: [$.rationale]}
  update_issue_title: {effects: {send: $.owner}, content: [$.title]}
  update_issue_type: {effects: {send: $.owner}, content: [$.rationale]}
  update_project_item: {effects: {send: $.owner}}
  update_pull_request: {effects: {send: $.owner}, content: [$.title, $.body]}
  update_pull_request_body: {effects: {send: $.owner}, content: [$.body]}
  update_pull_request_branch: {effects: {send: $.owner}}
  update_pull_request_draft_state: {effects: {send: $.owner}}
  update_pull_request_state: {effects: {send: $.owner}}
  update_pull_request_title: {effects: {send: $.owner}, content: [$.title]}
  write_label: {effects: {send: $.owner}, content: [$.description]}

  # Starting work on GitHub's machines
  actions_run_trigger: {effects: {exec: null, send: $.owner}}
  assign_copilot_to_issue: {effects: {exec: null, send: $.owner}, content: [$.custom_instructions]}
  assign_copilot_to_issue_with_intent:
    effects: {exec: null, send: $.owner}
    content: [$.custom_instructions, $.rationale]
  rerun_failed_jobs: {effects: {exec: null, send: $.owner}}
  rerun_workflow_run: {effects: {exec: null, send: $.owner}}
  run_workflow: {effects: {exec: null, send: $.owner}}

  # Changes that carry no text
  cancel_workflow_run: {effects: {write: null, fetch: api.github.com}}
  dismiss_notification: {effects: {write: null, fetch: api.github.com}}
  manage_notification_subscription: {effects: {write: null, fetch: api.github.com}}
  manage_repository_notification_subscription: {effects: {write: null, fetch: api.github.com}}
  mark_all_notifications_read: {effects: {write: null, fetch: api.github.com}}
  star_repository: {effects: {write: null, fetch: api.github.com}}
  unstar_repository: {effects: {write: null, fetch: api.github.com}}

  # Deleting
  delete_file: {effects: {delete: null, send: $.owner}, content: [$.message, $.path]}
  delete_pending_pull_request_review: {effects: {delete: null, send: $.owner}}
  delete_project_item: {effects: {delete: null, send: $.owner}}
  delete_repository: {effects: {delete: null, send: $.owner}}
  delete_workflow_run_logs: {effects: {delete: null, send: $.owner}}
