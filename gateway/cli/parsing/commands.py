"""The top-level commands, under the headings of `--help`. Each is the module of its name in `cli/`."""

COMMANDS = {
    "Set up": {
        "demo": "watch a real session, end to end, in a scratch folder",
        "install": "wrap the servers of the clients on this machine, and add hooks",
        "uninstall": "give the clients their own settings back",
        "doctor": "check the set-up, and say how to fix each fault",
        "team": "give a team's laptops one policy, and gather their receipts",
        "completion": "print a script that completes these commands in your shell",
    },
    "Watch and answer": {
        "console": "serve a local web page: calls, sessions, approvals, kill switch",
        "approvals": "answer the calls that wait for a person",
        "session": "see what sessions have read and done; halt one, or dismiss a false alarm",
        "undo": "bring back the files that an agent deleted or changed",
        "tools": "see and accept changes to pinned tools and skills",
        "audit": "read, verify and export the receipts",
    },
    "Decide what to trust": {
        "policy": "start, check, test, prove and compare policies",
        "vet": "examine a server, confined, before trusting it",
        "manifest": "make a key to sign a server's tools, or accept signed ones",
        "scan": "look for prompt injections, hidden text and secrets",
    },
    "Put something behind the gate": {
        "agent": "run Claude Code, Codex, Gemini CLI or OpenCode confined, to leave it unattended",
        "run": "wrap one MCP server for a stdio client",
        "serve": "serve MCP servers to a team over HTTP",
        "tokens": "make and revoke the tokens that `serve` accepts",
        "hook": "judge a client's built-in tools; the client runs this",
        "proxy": "judge a program's HTTP and HTTPS requests",
        "exec": "run any program confined, with its traffic judged",
        "staged": "see, commit or discard the writes that a sandbox kept back",
    },
}
