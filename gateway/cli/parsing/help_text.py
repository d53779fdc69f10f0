"""What `--help` prints: commands under their headings, and examples."""

import argparse
from collections.abc import Mapping

EXAMPLES = {
    "install": ["--dry-run"],
    "completion": [
        "bash > ~/.local/share/bash-completion/completions/gatewright",
        "zsh > ~/.zfunc/_gatewright  # a folder in your fpath",
        "fish > ~/.config/fish/completions/gatewright.fish",
    ],
    "run": [
        "-- uvx mcp-server-git",
        "--name notes --sandbox notes.yaml -- npx -y notes-server",
        "--url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'",
    ],
    "serve": ["--config servers.json", "--config .mcp.json --no-auth"],
    "tokens create": ["ada --expires 90d --claim team=payments"],
    "agent": ["claude -- --dangerously-skip-permissions", "codex --publish 3000"],
    "exec": ["-- make test", "--sandbox build.yaml -- npm install"],
    "proxy": ["--allow localhost:3000"],
    "vet": ["-- node server.js", "--env GITHUB_TOKEN -- ./github-server stdio"],
    "manifest add": ["notes.manifest.json"],
    "scan": ["README.md docs/"],
    "approvals allow": ["3f9a1c0b7d2e --for session"],
    "session halt": ["--all"],
    "tools accept": ["git/git_commit"],
    "policy explain": [
        "read_file path=~/.ssh/id_rsa",
        "--label injected claude-code/Bash command=make",
        "42",
    ],
    "policy diff": ["balanced policy.yaml"],
    "policy replay": ["cautious --since 7d"],
    "policy suggest": ["--since 7d > narrow.yaml"],
    "audit log": ["--verdict deny --since 1d", "--follow --server git"],
    "audit verify": ["--key log.pub --checkpoint checkpoints/"],
    "audit export": ["--format csv --since 30d > month.csv"],
    "audit prove": ["42 > 42.proof", "--extends monday.checkpoint > grown.proof"],
    "audit verify-proof": ["42.proof --key log.pub", "grown.proof --extends monday.checkpoint --key log.pub"],
    "audit prune": ["--before 90d --dry-run"],
}


def sentence(summary: str) -> str:
    return f"{summary[:1].upper()}{summary[1:]}."


def examples(command: str) -> str:
    """The end of one command's help. `command` starts with `gatewright`."""
    lines = [f"  {command} {each}\n" for each in EXAMPLES.get(command.removeprefix("gatewright "), [])]
    if not lines:
        return ""
    return "\nexamples:\n" + "".join(lines)


def command_list(parser: argparse.ArgumentParser, headings: Mapping[str, Mapping[str, str]]) -> str:
    """The help of a command that has subcommands. Each heading maps their names to their summaries."""
    width = max(len(name) for summaries in headings.values() for name in summaries)
    lines = [parser.format_usage(), sentence(parser.description or "")]
    for heading, summaries in headings.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:{width}}  {summary}" for name, summary in summaries.items()]
    return "\n".join([*lines, "", f"`{parser.prog} COMMAND --help` tells more.", ""])
