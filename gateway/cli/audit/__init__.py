"""`gatewright audit`: the evidence."""

COMMANDS = {
    "log": "list what was done, to what, and how it ended",
    "show": "print one receipt in full",
    "verify": "check every signature and the chain",
    "replicas": "list a fleet's logs, and how each stands",
    "rotate": "hand the log to a new signing key",
    "prune": "remove old segments, and leave a signed anchor",
    "ship": "send a replica's receipts to the fleet's database",
    "key": "print the public key that vouches for every replica's chain",
    "checkpoint": "sign the log's size and root, to keep elsewhere",
    "prove": "show one receipt, or that the log has only grown, to a third party",
    "check": "check a proof or a checkpoint, with only a public key",
    "export": "write receipts as JSON Lines, CSV, OCSF or AIREP",
    "mcp": "serve a tool by which an agent looks up its own session's receipts",
}
