"""`gatewright audit`: read, verify, export and prune the receipts. Each subcommand is a module here."""

COMMANDS = {
    "Read": {
        "log": "list what was done, to what, and how it ended",
        "show": "print one receipt in full",
        "export": "write receipts as JSON Lines, CSV, OCSF or AIREP",
        "mcp": "serve a tool by which an agent looks up its session's receipts",
    },
    "Verify": {
        "verify": "check the log: every signature, and the chain",
        "checkpoint": "sign the log's size and root, to keep elsewhere",
        "prove": "print a proof of one receipt, or that the log has only grown",
        "verify-proof": "check a proof or a checkpoint, with only a public key",
    },
    "Keep up": {
        "rotate": "hand the log to a new signing key",
        "prune": "remove old segments, and leave a signed anchor",
        "recover": "sign for receipts that were lost, and go on",
    },
    "In a fleet": {
        "replicas": "list the replicas' logs, and how each stands",
        "ship": "send a replica's receipts to the fleet's database",
        "key": "print the public key that vouches for every replica's log",
    },
}
