# An agent that pays invoices: only to known suppliers, alone up to 200, and never over 1,000 a day.
version: 1
extends: balanced

tools:
  bank/send_money: {effects: {pay: $.payee}}

matches:
  supplier: {to: [acme-paper, northwind-hosting]}

rules:
  - id: unknown-payee
    reason: Finance adds suppliers to this policy.
    deny: {effect: pay}
    unless: supplier

  # An ask also fires when the amount is missing, or is not a number.
  - id: large-payment
    reason: Payments over 200 need a person.
    ask: {effect: pay, args: {amount: {gt: 200}}}

# A limit comes before any question, so an approval cannot take the day over its budget.
limits:
  - {id: daily-budget, match: {effect: pay}, sum: $.amount, max: 1000, per: 1d}

invariants:
  - {id: suppliers-only, never: {effect: pay}, unless: supplier}

tests:
  - name: at the threshold
    calls: [{tool: send_money, args: {payee: acme-paper, amount: 200}}]
    expect: allow
  - name: a cent over it
    calls: [{tool: send_money, args: {payee: acme-paper, amount: 200.01}}]
    expect: ask
    rules: [large-payment]
  - name: a stranger
    calls: [{tool: send_money, args: {payee: acme-papers, amount: 5}}]
    expect: deny
    rules: [unknown-payee]
  - name: small payments add up
    calls:
      - {tool: send_money, args: {payee: acme-paper, amount: 200}, repeat: 5, expect: allow}
      - {tool: send_money, args: {payee: acme-paper, amount: 0.01}}
    expect: deny
    rules: [daily-budget]
  - name: an approved payment counts too
    calls:
      - {tool: send_money, args: {payee: northwind-hosting, amount: 950}, approve: true, expect: ask}
      - {tool: send_money, args: {payee: acme-paper, amount: 60}}
    expect: deny
    rules: [daily-budget]
  - name: an amount in quotes
    calls: [{tool: send_money, args: {payee: acme-paper, amount: "5"}}]
    expect: deny
