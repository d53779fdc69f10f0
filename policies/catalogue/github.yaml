# github/github-mcp-server, with the names that it has retired, and @modelcontextprotocol/server-github
server:
  names: "*github* gh gh[-_]* *[-_]gh"
  other_names: "*gitlab* *gitea* *forgejo* *codeberg* *bitbucket* *gitee*"
  tools: "*_gist *_gists *_scanning_alert* *dependabot* *copilot* issue_read pull_request_read search_repositories"
  arguments: owner

# `delete_file` elsewhere may mean a local file. So `path` is content only where an effect needs `$.owner`.
tools:
  # Reading. Anyone can write an issue, a commit message or a file, and the repository may be private.
  ? actions_get actions_list download_workflow_run_artifact find_duplicate get_code_quality_finding
    get_code_scanning_alert get_commit get_dependabot_alert get_discussion get_discussion_comments
    get_file_blame get_file_contents get_gist get_global_security_advisory get_issue get_issue_comments
    get_job_logs get_label get_latest_release get_notification_details get_project get_project_field
    get_project_item get_pull_request get_pull_request_comments get_pull_request_diff get_pull_request_files
    get_pull_request_review_comments get_pull_request_reviews get_pull_request_status get_release_by_tag
    get_repository_tree get_tag get_workflow get_workflow_job get_workflow_job_logs get_workflow_run
    get_workflow_run_logs get_workflow_run_usage issue_dependency_read issue_read list_branches
    list_code_scanning_alerts list_commits list_dependabot_alerts list_discussion_categories list_discussions
    list_gists list_global_security_advisories list_issue_fields list_issue_types list_issues list_label
    list_notifications list_org_repository_security_advisories list_project_fields list_pull_requests
    list_releases list_repository_security_advisories list_starred_repositories list_sub_issues list_tags
    list_workflow_jobs list_workflow_run_artifacts list_workflow_runs list_workflows projects_get
    pull_request_read
  : {effects: {fetch: api.github.com}, returns: [private, untrusted]}
  ? list_project_items list_projects projects_list search_commits search_orgs search_pull_requests
    search_repositories
  : {effects: {fetch: api.github.com}, content: [$.query], returns: [private, untrusted]}
  ? search_code search_issues search_users
  : {effects: {fetch: api.github.com}, content: [$.query, $.q], returns: [private, untrusted]}

  # Reading the account
  ? get_me get_team_members get_teams list_repository_collaborators ui_get
  : {effects: {fetch: api.github.com}, returns: [private]}

  # Reading alerts that quote the leaked secret
  get_secret_scanning_alert list_secret_scanning_alerts: {effects: {fetch: api.github.com}, returns: [secret]}

  # Posting where others read
  ? add_comment_to_pending_review add_pull_request_review_comment
    add_pull_request_review_comment_to_pending_review
  : {effects: {send: $.owner}, content: [$.body, $.path]}
  ? add_issue_comment add_reply_to_pull_request_comment create_and_submit_pull_request_review
    pull_request_review_write submit_pending_pull_request_review update_issue_body update_pull_request_body
  : {effects: {send: $.owner}, content: [$.body]}
  ? add_issue_comment_reaction add_issue_reaction add_pull_request_review_comment_reaction
  : {effects: {send: $.owner}, content: [$.content]}
  ? add_project_item add_sub_issue create_branch create_pending_pull_request_review issue_dependency_write
    remove_sub_issue reprioritize_sub_issue request_copilot_review request_pull_request_reviewers
    set_issue_fields sub_issue_write update_issue_assignees update_issue_labels update_issue_milestone
    update_project_item update_pull_request_branch update_pull_request_draft_state update_pull_request_state
  : {effects: {send: $.owner}}
  create_gist update_gist: {effects: [send], content: [$.content, $.description, $.filename]}
  ? create_issue create_pull_request issue_write projects_write update_issue update_pull_request
  : {effects: {send: $.owner}, content: [$.title, $.body]}
  create_or_update_file: {effects: {send: $.owner}, content: [$.message, $.content, $.path]}
  create_repository: {effects: [send], content: [$.description]}
  discussion_comment_write: {effects: [send], content: [$.body]}
  fork_repository resolve_review_thread unresolve_review_thread: {effects: [send]}
  label_write write_label: {effects: {send: $.owner}, content: [$.description]}
  merge_pull_request: {effects: {send: $.owner}, content: [$.commit_title, $.commit_message]}
  push_files: {effects: {send: $.owner}, content: [$.message, "$.files[*].path", "$.files[*].content"]}
  update_issue_state update_issue_type: {effects: {send: $.owner}, content: [$.rationale]}
  update_issue_title update_pull_request_title: {effects: {send: $.owner}, content: [$.title]}
  create_pull_request_review:
    effects: {send: $.owner}
    content: [$.body, "$.comments[*].path", "$.comments[*].body"]

  # Starting work on GitHub's machines
  ? actions_run_trigger rerun_failed_jobs rerun_workflow_run run_workflow
  : {effects: {exec: null, send: $.owner}}
  assign_copilot_to_issue: {effects: {exec: null, send: $.owner}, content: [$.custom_instructions]}
  assign_copilot_to_issue_with_intent:
    effects: {exec: null, send: $.owner}
    content: [$.custom_instructions, $.rationale]

  # Changes that carry no text
  ? cancel_workflow_run dismiss_notification manage_notification_subscription
    manage_repository_notification_subscription mark_all_notifications_read star_repository unstar_repository
  : {effects: {write: null, fetch: api.github.com}}

  # Deleting
  delete_file: {effects: {delete: null, send: $.owner}, content: [$.message, $.path]}
  ? delete_pending_pull_request_review delete_project_item delete_repository delete_workflow_run_logs
  : {effects: {delete: null, send: $.owner}}
