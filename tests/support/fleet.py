"""Homes that share one database, in this process."""

from contextlib import closing

import psycopg

from gatewright.audit import Log
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.fleet.member import MemberLog
from gatewright.gateway.storage.fleet.ship_now import ship


class Fleet:
    def __init__(self, url, root, monkeypatch):
        self.url, self.root, self._patch = url, root, monkeypatch
        monkeypatch.setenv("GATEWRIGHT_DATABASE_URL", url)
        self.use_key(None)

    def home(self, name):
        (home := self.root / name).mkdir(exist_ok=True)
        return home

    def use_key(self, secret):
        if secret is None:
            self._patch.delenv("GATEWRIGHT_KEY_FILE", raising=False)
        else:
            (self.root / "key").write_bytes(secret)
            self._patch.setenv("GATEWRIGHT_KEY_FILE", str(self.root / "key"))

    def join(self, name, *, long_lived=False):
        self._patch.setenv("GATEWRIGHT_REPLICA", name)
        return MemberLog(self.url, self.home(name), long_lived=long_lived, fsync=False, segment_bytes=1 << 20)

    def write(self, name, count, **fields):
        """Without shipping. A segment holds about three."""
        with closing(Log(self.home(name), segment_bytes=1000)) as log:
            for number in range(count):
                log.append("note", {"number": number, **fields})
        return self.home(name)

    def ship(self, name):
        self._patch.setenv("GATEWRIGHT_REPLICA", name)
        return ship(self.url, self.home(name))

    def chains(self, reader="auditor", **options):
        self._patch.setenv("GATEWRIGHT_HOME", str(self.home(reader)))
        return fleet.chains(**options)

    def sql(self, statement, *values):
        with psycopg.connect(self.url, autocommit=True, options="-c search_path=gatewright") as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def stored(self):
        return b"".join(
            line + b"\n" for (line,) in self.sql("SELECT line FROM log_receipts ORDER BY chain, seq")
        )


def on_disk(home):
    return b"".join(path.read_bytes() for path in sorted(home.glob("receipts/*.jsonl")))
