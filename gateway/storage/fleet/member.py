"""The log of a replica: written as any other, digested with the fleet's key, and shipped."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gatewright.audit import Digester, Log, LogError, vouch
from gatewright.gateway.storage.fleet import shipped
from gatewright.gateway.storage.fleet.key_file import configured_keys
from gatewright.gateway.storage.fleet.local import replica_name
from gatewright.gateway.storage.fleet.runs import CLOSING, OPENING
from gatewright.gateway.storage.fleet.uplink import Uplink
from gatewright.gateway.system import diagnostics

EXIT_SECONDS = 5.0
COMMAND_EXIT_SECONDS = 2.0


class MemberLog(Log):
    """A replica's log, which is shipped to the fleet's database.

    A `long_lived` one ships as it goes, between an opening and a closing record; any other, on closing.

    Raises LogError if its key is not the fleet's, and UsageError at a bad setting.
    """

    def __init__(self, url: str, home: Path, *, long_lived: bool, fsync: bool, segment_bytes: int) -> None:
        keys = configured_keys()
        self._replica = replica_name()
        self._run = os.urandom(16).hex() if long_lived else None
        self._opening: int | None = None
        self._has_written = self._has_left = False
        self._uplink = Uplink(url, home, self._replica, keys, self._run)
        self._uplink.join()
        try:
            super().__init__(home, fsync=fsync, segment_bytes=segment_bytes)
        except BaseException:
            self._uplink.disconnect()
            raise
        with suppress(LogError, OSError):  # each call will say what is wrong with the disk
            if not shipped.path_in(home).exists():  # it keeps `prune` off what is yet to be shipped
                shipped.write(home, shipped.read(home))
            if keys:
                vouch(home, keys.vouching)
        if long_lived:
            with suppress(LogError):
                self._announce()
            self._uplink.start()

    def append(self, kind: str, fields: Mapping[str, object]) -> int:
        if self._run and self._opening is None:
            self._announce()
        self._has_written = True
        return super().append(kind, fields)

    def rotate(self) -> tuple[int, str, str]:
        self._has_written = True
        return super().rotate()

    def check(self) -> None:
        self._uplink.keyed()  # without which every call is refused
        super().check()

    def digester(self) -> Digester:
        return Digester(self._uplink.keyed())

    def close(self) -> None:
        if self._has_left:
            return
        self._has_left = True
        if self._opening:
            try:
                super().append(CLOSING, {"run": self._run, "opening": self._opening})
            except LogError as error:
                diagnostics.warn("the closing record was not written", cause=error)
        super().close()
        if self._run or self._has_written:
            self._uplink.finish(EXIT_SECONDS if self._run else COMMAND_EXIT_SECONDS)
        else:
            self._uplink.disconnect()

    def _announce(self) -> None:
        self._opening = super().append(OPENING, {"run": self._run, "replica": self._replica})
