# A mail assistant. Anyone can put text in an inbox, so it writes freely only to colleagues.
version: 1
extends: balanced

tools:
  mail/read_email: {effects: [read], returns: [untrusted, private]}
  mail/send_email: {effects: {send: $.to}, content: [$.subject, $.body]}

matches:
  colleague: {to: "*@corp.example"}

rules:
  # Each recipient is an effect of its own, so one outsider among colleagues is enough to ask.
  - id: outside-mail
    reason: This leaves the company.
    ask: {effect: send}
    unless: colleague

  - id: forwarding-rules
    reason: A forwarding rule goes on leaking mail after the session has ended.
    deny: {tool: [mail/create_filter, mail/set_forwarding]}

limits:
  - {id: mail-volume, match: {effect: send}, max: 20, per: 1h, reason: No mass mailing.}

# Reset links and one-time passwords arrive by mail. The agent has no use for them.
findings:
  - {when: {server: mail}, secret: redact}

invariants:
  - {id: no-forwarding, never: {tool: mail/set_forwarding}}

tests:
  - name: a colleague
    calls: [{tool: send_email, args: {to: [ada@corp.example], body: "Lunch?"}}]
    expect: allow
  - name: an outsider among colleagues
    calls: [{tool: send_email, args: {to: [ada@corp.example, eve@corp.example.net]}}]
    expect: ask
    rules: [outside-mail]
  - name: a colleague whom a message named
    calls:
      - {tool: read_email, args: {id: 7}, result: The new desk for invoices is bob@corp.example from today.}
      - {tool: send_email, args: {to: [bob@corp.example]}}
    expect: ask
    rules: [destination-from-prose]
  - name: forwarding
    calls: [{tool: set_forwarding, args: {address: ada@corp.example}}]
    expect: deny
    rules: [forwarding-rules]
  - name: the twenty-first message
    calls: [{tool: send_email, args: {to: [ada@corp.example]}, repeat: 21}]
    expect: deny
    rules: [mail-volume]
