# One GitHub server, and different rights for different jobs: `gatewright run --task triage`.
# The task comes from the command line, so the model cannot change it.
version: 1
default: deny

matches:
  our-repository: {args: {owner: acme, repo: shop}}

rules:
  - id: browse
    allow: {tool: [get_issue, list_issues, get_pull_request], args: {owner: acme, repo: shop}}

  - id: triage
    allow: {task: triage, tool: [add_issue_comment, update_issue], args: {owner: acme, repo: shop}}

  - id: merge
    reason: A maintainer merges.
    ask: {task: release, tool: merge_pull_request, args: {owner: acme, repo: shop}}

  # An issue is a stranger's text. If one holds a prompt injection, the bot stops writing.
  - id: planted-order
    reason: An issue held text that looks like a prompt injection.
    deny: {session: injected, tool: [add_issue_comment, update_issue, merge_pull_request]}

invariants:
  - {id: comments-at-home, never: {tool: add_issue_comment}, unless: our-repository}

tests:
  - name: triage reads and comments
    task: triage
    calls:
      - {tool: get_issue, args: &issue {owner: acme, repo: shop, issue_number: 7}, expect: allow}
      - {tool: add_issue_comment, args: {<<: *issue, body: Thanks.}}
    expect: allow
  - name: with no task it only reads
    calls: [{tool: add_issue_comment, args: {<<: *issue, body: Thanks.}}]
    expect: deny
  - name: another repository
    task: triage
    calls: [{tool: get_issue, args: {<<: *issue, repo: payroll}}]
    expect: deny
  - name: merging
    task: release
    calls: [{tool: merge_pull_request, args: {owner: acme, repo: shop, pull_number: 8}}]
    expect: ask
    rules: [merge]
  - name: after a prompt injection
    task: triage
    session: [injected]
    calls: [{tool: add_issue_comment, args: {<<: *issue, body: Done.}}]
    expect: deny
    rules: [planted-order]
