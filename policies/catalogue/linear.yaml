# Linear's hosted server, with the names that it has retired
server:
  names: "*linear*"
  tools: list_cycles list_issue_statuses list_issue_labels save_issue save_status_update

tools:
  # Customers' mail and public forms become issues, so all of it is untrusted.
  ? get_initiative get_issue get_issue_status get_milestone get_project get_status_updates get_team get_user
    list_comments list_cycles list_documents list_initiatives list_issue_labels list_issue_statuses list_issues
    list_milestones list_project_labels list_projects list_teams list_users search_documentation
  : {effects: [read], content: [$.*], returns: [private, untrusted]}

  ? save_comment save_diff_comment save_document save_initiative save_issue save_milestone save_project
    save_status_update submit_diff_review create_attachment create_comment create_issue update_document
    update_initiative update_issue
  : {effects: [send], content: [$.*]}
  retire_issue_label merge_diff: {effects: [write], content: [$.*]}

  share_issue: {effects: [admin], content: [$.*], grants: true}
  delete_comment: {effects: [delete], loses: the comment}
