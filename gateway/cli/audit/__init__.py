"""`gatewright audit`: the evidence."""

COMMANDS = {
    "log": "list what was done, to what, and how it ended",
    "show": "print one receipt in full",
    "verify": "check every signature and the chain",
}
