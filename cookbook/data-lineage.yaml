# Rules that follow data downstream, however many copies away. That takes recursion, so they are in ASP:
# add an edge to data-lineage.lp, and every system upstream of it is covered.
version: 1
extends: balanced
asp: [data-lineage.lp]

tools:
  get_record: {effects: [read]}
  crm/get_record: {effects: [read], returns: [private]}
  update_record: {effects: [write]}

invariants:
  - {id: notes-stay-clean, never: {server: notes, effect: write, session: private}}

tests:
  - name: orders reach the ledger in two steps
    calls: [{tool: orders/update_record}]
    expect: ask
    rules: [feeds-the-ledger]
  - name: reading them changes nothing
    calls: [{tool: orders/get_record}]
    expect: allow
  - name: the CRM never reaches it
    calls: [{tool: crm/update_record}]
    expect: allow
  - name: notes are published, so they close once a customer has been read
    calls:
      - {tool: notes/update_record, expect: allow}
      - {tool: crm/get_record}
      - {tool: notes/update_record}
    expect: deny
    rules: [private-to-public]
