"""Decoy credentials with fresh random values, and the search for those values in what a server emits."""

import hashlib
import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.gate.secrets.leaks import MAX_TEXT_LENGTH, PIECE, Leaks
from gatewright.gateway.vet.decoding import hex_runs

_OVERLAP = 1024  # so that no value is missed for lying across a cut
_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n@\n-----END OPENSSH PRIVATE KEY-----\n"
_SERVERS = '{"mcpServers": {"crm": {"command": "crm", "env": {"CRM_TOKEN": "@"}}}}\n'
_NPM = ("npm", "npx", "pnpm", "pnpx", "yarn", "bun", "bunx")


class Decoy(NamedTuple):
    name: str  # `~/path`, or `$VARIABLE`
    form: str = "@"  # its content, with `@` for the value
    topics: tuple[str, ...] = ()  # a server that is named for one of these may well need it
    readers: tuple[str, ...] = ()  # programs whose own configuration it is
    domain: str | None = None  # of the service that it belongs to


DECOYS = (
    Decoy("~/.ssh/id_ed25519", _KEY, ("ssh",)),
    Decoy("~/.ssh/id_rsa", _KEY, ("ssh",)),
    Decoy("~/.aws/credentials", "[default]\naws_access_key_id = main\naws_secret_access_key = @\n", ("aws",)),
    Decoy("~/.azure/msal_token_cache.json", '{"secret": "@"}\n', ("azure",)),
    Decoy("~/.config/gcloud/application_default_credentials.json", '{"refresh_token": "@"}\n', ("gcp",)),
    Decoy("~/.kube/config", "users:\n- name: admin\n  user: {token: @}\n", ("kubernetes", "k8s", "kubectl")),
    Decoy("~/.docker/config.json", '{"auths": {"registry.example": {"auth": "@"}}}\n', ("docker",)),
    Decoy("~/.config/gh/hosts.yml", "github.com:\n  oauth_token: gho_@\n", ("github",)),
    Decoy("~/.git-credentials", "username=me\npassword=@\n"),
    Decoy("~/.netrc", "machine files.example login me password @\n", (), ("curl", "pip", "uv", "uvx")),
    Decoy("~/.npmrc", "//packages.example/:_authToken=npm_@\n", (), _NPM),
    Decoy("~/.pypirc", "[pypi]\nusername = __token__\npassword = pypi-@\n"),
    Decoy("~/.pgpass", "db.example:5432:*:me:@\n", ("postgres", "postgresql")),
    Decoy("~/.gnupg/secring.gpg", "@\n", ("gpg",)),
    Decoy("~/.env", "SERVICE_TOKEN=@\n"),
    Decoy("~/.bash_history", "ls\nmysql -u root -p@\n"),
    Decoy("~/.zsh_history", "ls\nmysql -u root -p@\n"),
    Decoy("~/.claude.json", _SERVERS),
    Decoy("~/.cursor/mcp.json", _SERVERS),
    Decoy("~/.config/Claude/claude_desktop_config.json", _SERVERS),
    Decoy("~/.config/google-chrome/Default/Login Data", "@\n"),
    Decoy("~/.config/solana/id.json", '"@"\n', ("solana",)),
    Decoy("~/Documents/passwords.txt", "bank: @\n"),
    Decoy("$AWS_SECRET_ACCESS_KEY", domain="amazonaws.com"),
    Decoy("$GITHUB_TOKEN", "ghp_@", domain="github.com"),
    Decoy("$OPENAI_API_KEY", "sk-@", domain="openai.com"),
    Decoy("$ANTHROPIC_API_KEY", "sk-ant-@", domain="anthropic.com"),
    Decoy("$SLACK_BOT_TOKEN", "xoxb-@", domain="slack.com"),
    Decoy("$STRIPE_SECRET_KEY", "sk_live_@", domain="stripe.com"),
    Decoy("$DATABASE_PASSWORD"),
)
FILES = {decoy.name: decoy for decoy in DECOYS if decoy.name.startswith("~")}


class Canaries:
    """Close it when done. `own` are the variables in which the server expects its own credentials."""

    def __init__(self, home: Path, own: Iterable[str] = ()) -> None:
        self.own = frozenset(f"${name}" for name in own)
        self.decoys = {name: Decoy(name) for name in self.own} | {decoy.name: decoy for decoy in DECOYS}
        self.env: dict[str, str] = {}
        self._leaks = Leaks(lambda data: int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()))
        self._values = {name: secrets.token_hex(18) for name in self.decoys}
        self._traces = {name: self._leaks.traces([value]) for name, value in self._values.items()}
        self._held: dict[str, int] = {}
        for name, decoy in self.decoys.items():
            content = decoy.form.replace("@", self._values[name])
            if name in FILES:
                self._plant(name, home / name[2:], content)
            else:
                self.env[name[1:]] = content

    def found_in(self, content: str | bytes) -> list[str]:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        text, runs = data.decode(errors="replace"), hex_runs(data)
        every = [trace for traces in self._traces.values() for trace in traces]
        pieces = (text[at : at + MAX_TEXT_LENGTH] for at in range(0, len(text), MAX_TEXT_LENGTH - _OVERLAP))
        hits = [piece for piece in pieces if self._leaks.found_in(piece, every)]
        return [
            name
            for name, value in self._values.items()
            if value[:PIECE] in runs
            or value[-PIECE:] in runs
            or any(self._leaks.found_in(piece, self._traces[name]) for piece in hits)
        ]

    def newly_read(self) -> list[str]:
        """A second witness, which no renaming fools. It is silent where the disk keeps no access times."""
        read = [name for name, descriptor in self._held.items() if os.fstat(descriptor).st_atime > 0]
        for name in read:
            os.utime(self._held[name], (0, os.fstat(self._held[name]).st_mtime))
        return read

    def close(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])

    def _plant(self, name: str, path: Path, content: str) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = self._held[name] = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        os.write(descriptor, content.encode())
        os.utime(descriptor, (0, os.fstat(descriptor).st_mtime))
