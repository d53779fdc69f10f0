# An agent that reads the web and the user's documents. A URL can carry data out, so once it has opened
# a private file, it reaches only a few known sites.
version: 1
extends: balanced

matches:
  reference-site: {host: [en.wikipedia.org, docs.python.org]}

rules:
  - id: internal-hosts
    reason: The fetch server sits inside the network, and the agent has no business there.
    deny:
      host: [localhost, "127.*", "10.*", "192.168.*", "172.{1[6-9],2[0-9],3[01]}.*", "169.254.*", "*.internal"]

  - id: closed-after-private
    reason: This session has read private files. Do the open research first, or in another session.
    deny: {session: private, effect: [fetch, send]}
    unless: reference-site

# Nobody is watching, so a page with a prompt injection is withheld instead of passed on with a warning.
findings:
  - {when: {effect: fetch}, injection: block, hidden: block}

invariants:
  - {id: private-stays-in, never: {session: private, effect: [fetch, send]}, unless: reference-site}

tests:
  - name: any site, until a private file is read
    calls:
      - {tool: fetch, args: {url: "https://blog.example/post"}, expect: allow}
      - {tool: read_file, args: {path: ~/documents/plan.md}}
      - {tool: fetch, args: {url: "https://docs.python.org/3/"}, expect: allow}
      - {tool: fetch, args: {url: "https://blog.example/?q=plan"}}
    expect: deny
    rules: [closed-after-private]
  - name: the loopback address, as one number
    calls: [{tool: fetch, args: {url: "http://2130706433/admin"}}]
    expect: deny
    rules: [internal-hosts]
