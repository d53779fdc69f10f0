"""The bearer tokens that `serve` accepts. Only their digests are kept."""

import hashlib
import json
import secrets
import string
from collections.abc import Callable

import msgspec
from msgspec import Struct

from gatewright.gateway.storage.state import expiry
from gatewright.gateway.storage.state.database import Database, Transaction
from gatewright.gateway.storage.state.view import StateError

PREFIX = "gwt_"
MAX_TOKENS = 10_000

_COLUMNS = "id, principal, claims, created, expires"
_decode_claims = msgspec.json.Decoder(frozenset[str]).decode


class Token(Struct, frozen=True):
    id: str  # not a secret, and no part of one
    principal: str
    claims: frozenset[str]
    created: int  # seconds since 1970
    expires: int | None

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and now >= self.expires


def new_secret() -> str:
    return PREFIX + "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(43))


def digest_of(secret: bytes) -> str:
    """A secret has 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret).hexdigest()


class TokenStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._found: dict[str, Token] = {}
        self._found_at: object = None

    def add(self, token: Token, digest: str, sign: Callable[[], object]) -> None:
        """If `sign` raises, there is no token."""
        row = [token.id, token.principal, json.dumps(sorted(token.claims)), token.created, token.expires]
        with self._database.writing("tokens") as db:
            expired = token.created if _is_full(db) else expiry.cutoff(db, token.created)
            db.execute("DELETE FROM tokens WHERE expires <= ?", [expired])
            if _is_full(db):
                raise StateError(f"there are {MAX_TOKENS:,} tokens already. Revoke some.")
            db.execute(f"INSERT INTO tokens ({_COLUMNS}, digest) VALUES (?, ?, ?, ?, ?, ?)", [*row, digest])
            sign()

    def find(self, digest: str) -> Token | None:
        """Looks up a token, seeing every process's latest write. Cheap while nobody writes."""
        version = self._database.version()
        if version != self._found_at:
            self._found = {}
            self._found_at = version
        if digest not in self._found:
            self._found.update((digest, token) for token in self._select("WHERE digest = ?", digest))
        return self._found.get(digest)

    def all(self) -> list[Token]:
        return self._select("ORDER BY created, rowid")

    def remove(self, id: str) -> bool:
        """Returns whether it was there."""
        with self._database.writing("tokens") as db:
            return db.execute("DELETE FROM tokens WHERE id = ?", [id]).rowcount > 0

    def _select(self, clause: str, *values: str) -> list[Token]:
        with self._database.reading() as db:
            rows = db.execute(f"SELECT {_COLUMNS} FROM tokens {clause}", values)
            return [Token(id, name, _decode_claims(claims), *times) for id, name, claims, *times in rows]


def _is_full(db: Transaction) -> bool:
    return bool(db.execute("SELECT count(*) FROM tokens").fetchone()[0] >= MAX_TOKENS)
