# A release in three steps: the tests pass, staging is deployed, and then a person approves production.
# `did` remembers the tools that have succeeded in this session.
version: 1
default: deny

tools:
  # A test run that reports failures is still a successful call. `done_when` asks for more.
  ci/run_tests: {done_when: {json.failed: 0, json.passed: {gt: 0}}}

rules:
  - id: testing
    allow: {tool: ci/run_tests}

  - id: staging-after-tests
    allow: {tool: ci/deploy_staging, did: ci/run_tests}

  - id: staging-first
    reason: Run the tests, then deploy to staging.
    deny: {tool: ci/deploy_production}
    unless: {did: ci/deploy_staging}

  - id: production
    reason: Customers will see this.
    ask: {tool: ci/deploy_production}

invariants:
  - {id: nothing-untested, never: {tool: "ci/deploy_*"}, unless: {did: ci/run_tests}}

tests:
  - name: the whole procedure
    calls:
      - &passing {tool: run_tests, result: {passed: 120, failed: 0}}
      - {tool: deploy_staging, expect: allow}
      - {tool: deploy_production}
    expect: ask
    rules: [production]
  - name: skipping staging
    calls: [*passing, {tool: deploy_production}]
    expect: deny
    rules: [staging-first]
  - name: failing tests do not count
    calls: [{tool: run_tests, result: {passed: 119, failed: 1}}, {tool: deploy_staging}]
    expect: deny
  - name: nor does a deployment that failed
    calls: [*passing, {tool: deploy_staging, error: true}, {tool: deploy_production}]
    expect: deny
    rules: [staging-first]
