"""What the gateway needs from the operating system, with no knowledge of calls or policies.

`settings` reads the variables and the settings file, `diagnostics` writes to stderr, and `identity` names the
user and the client. `processes`, `signals` and `listening` start children, handle signals and open sockets.
`resident` is the process that hooks and gateways share.
"""
