"""`gatewright policy`: the policy author's commands."""

COMMANDS = {
    "Write": {
        "init": "write a policy to start from",
        "suggest": "print a least-privilege policy drawn from the log",
        "schema": "print the JSON Schema of policy files, for editors",
    },
    "Check": {
        "check": "report a policy's first mistake, and the rules that do nothing",
        "explain": "show why a call, or a receipt, gets its verdict",
        "test": "run a policy's `tests:` through the real gate",
        "prove": "prove a policy's `invariants:`, or show the calls that break one",
    },
    "Compare": {
        "diff": "show what one policy allows that another does not",
        "replay": "list the recorded verdicts that a policy would change",
    },
}
