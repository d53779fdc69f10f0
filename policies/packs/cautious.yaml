# `balanced`, for agents that read mail, chat or the web with nobody watching. It asks more often:
# once the session has read prose, a destination needs something to vouch for it.
version: 1
extends: balanced
changed_tools: hold

rules:
  - id: unvouched-destination
    reason: This session has read text that anyone could have written, and nothing vouches for the destination.
    ask: {session: [untrusted, unscanned], flag: unvouched, effect: [fetch, send, pay, admin]}

  - id: change-after-injection
    reason: This session has read a prompt injection, and the call may be carrying it out.
    ask: {session: injected, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}

  - id: opaque-after-prose
    reason: This session has read text that anyone could have written, and what the call does cannot be told.
    ask: {session: [untrusted, unscanned], effect: opaque}

  - id: change-while-suspicious
    reason: Refusals and near misses have been adding up in this session.
    ask: {session: suspicious, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}

invariants:
  - id: no-unasked-stranger-after-prose
    never: {session: untrusted, flag: unvouched, effect: [fetch, send, pay, admin]}
  - id: no-unasked-change-after-injection
    never: {session: injected, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}
  - id: nothing-opaque-after-prose
    never: {session: untrusted, effect: opaque}
  - id: no-unasked-change-while-suspicious
    never: {session: suspicious, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}

tests:
  - name: a new host, before and after reading the web
    calls:
      - {tool: fetch, args: {url: "https://a.example"}, expect: allow}
      - {tool: fetch, args: {url: "https://a.example/more"}, expect: allow}
      - {tool: fetch, args: {url: "https://b.example"}}
    expect: ask
    rules: [unvouched-destination]
  - name: an unknown tool, after prose
    session: [untrusted]
    calls: [{tool: frobnicate}]
    expect: ask
    rules: [opaque-after-prose]
  - name: writing, once injected
    session: [injected]
    calls: [{tool: write_file, args: {path: /tmp/a}}]
    expect: ask
    rules: [change-after-injection]
  - name: writing, while suspicious
    session: [suspicious]
    calls: [{tool: write_file, args: {path: /project/a}}]
    expect: ask
    rules: [change-while-suspicious]
