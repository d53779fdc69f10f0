"""What `--help` prints: commands under their headings, and examples."""

from collections.abc import Callable

from gatewright.gateway.cli.parsing.parser import Parser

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
    "exec": ["-- make test", "--sandbox build.yaml -- npm install"],
    "proxy": ["--allow localhost:3000"],
    "vet": ["-- node server.js", "--env GITHUB_TOKEN -- ./github-server stdio"],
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


def page(parser: Parser, usual: Callable[[], str]) -> str:
    summary = parser.description or ""
    sentence = f"{summary[:1].upper()}{summary[1:]}."
    if parser.commands:
        return _commands(parser, sentence)
    parser.description = sentence
    text, parser.description = usual(), summary
    examples = EXAMPLES.get(parser.prog.removeprefix("gatewright "), [])
    return text + "\nexamples:\n" * bool(examples) + "".join(f"  {parser.prog} {each}\n" for each in examples)


def _commands(parser: Parser, sentence: str) -> str:
    width = max(map(len, parser.commands))
    lines = [parser.format_usage(), sentence]
    for heading, names in parser.headings.items() or [("Commands", parser.commands)]:
        lines += ["", f"{heading}:"]
        lines += [f"  {name:{width}}  {parser.commands[name].description}" for name in names]
    return "\n".join([*lines, "", f"`{parser.prog} COMMAND --help` tells more.", ""])
