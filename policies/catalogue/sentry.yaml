# @sentry/mcp-server
server:
  names: "*sentry*"
  tools: "*_sentry_* analyze_issue_with_seer find_dsns create_dsn"
  arguments: organizationSlug

tools:
  # An application's key for reporting errors is public, so anyone can write an event.
  ? analyze_issue_with_seer find_alert_rules find_dashboards find_dsns find_monitors find_organizations
    find_projects find_releases find_teams find_uptime_monitors get_agent_conversation_details get_alert_rule
    get_dashboard_details get_doc get_event_attachment get_event_stacktrace get_issue_activity
    get_issue_breadcrumbs get_issue_details get_issue_tag_values get_issue_user_reports get_monitor_details
    get_profile get_profile_details get_release_details get_replay_details get_sentry_resource get_snapshot
    get_span_details get_trace_details get_uptime_monitor_details search_agent_conversations search_docs
    search_events search_issue_events search_issues search_sentry_tools whoami
  : {effects: [read], content: [$.*], returns: [private, untrusted]}

  add_issue_note: {effects: [send], content: [$.*]}
  ? create_dsn create_project create_team create_uptime_monitor remove_team_from_project update_dsn
    update_issue update_project update_uptime_monitor
  : {effects: [write], content: [$.*]}

  add_team_to_project: {effects: [admin], grants: true}
  delete_uptime_monitor: {effects: [delete], loses: the monitor and its history}

  # Runs any of the others.
  execute_sentry_tool:
    - when: {$.name: '^\s*(analyze_|find_|get_|search_|whoami)'}
      effects: [read]
      content: [$.*]
      returns: [private, untrusted]
    - {when: {$.name: '^\s*add_team_'}, effects: [admin], grants: true}
    - {when: {$.name: '^\s*delete_'}, effects: [delete]}
    - {effects: [write], content: [$.*]}
