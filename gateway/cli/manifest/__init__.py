"""`gatewright manifest`: signed tool definitions. Each command is a module here, and `vet --sign` signs."""

COMMANDS = {
    "For a publisher or a reviewer": {
        "key": "make the key for `vet --sign`, and print its public half",
    },
    "For a user": {
        "add": "verify a signed manifest against the policy's keys, and accept its tools",
    },
}
