"""Turns the stores' SQL and values into PostgreSQL's."""

import functools
import re

from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.postgres import types
from psycopg.pq import Format
from psycopg.types.numeric import Int8BinaryDumper

from gatewright.gateway.storage.state.postgres.connection import Connection

# Not `search_path`, which a pooler would lose between transactions.
_BEFORE_TABLE = re.compile(r"\b(FROM|JOIN|INTO|UPDATE) (?=[a-z])")


class _TextDumper(Dumper):
    format = Format.BINARY
    oid = types["bytea"].oid

    def dump(self, obj: str) -> bytes:
        return obj.encode(errors="surrogatepass")


class _TextLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        return str(data, errors="surrogatepass")


def adapt(connection: Connection) -> None:
    connection.adapters.register_dumper(str, _TextDumper)
    connection.adapters.register_dumper(int, Int8BinaryDumper)  # or each size is prepared afresh
    connection.adapters.register_loader("bytea", _TextLoader)


@functools.lru_cache(maxsize=256)
def translated(query: str) -> str:
    return _BEFORE_TABLE.sub(r"\1 gatewright.", query).replace("?", "%s")
