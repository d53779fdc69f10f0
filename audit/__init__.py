"""Receipts: a signed, chained log that many processes share."""

from importlib import import_module
from typing import TYPE_CHECKING

from audit.errors import BadRecord, LogError, NoLog
from audit.log import Log

if TYPE_CHECKING:
    from audit.index.index import Index
    from audit.index.query import Query
    from audit.reader import Reader, Receipt
    from audit.verification import Verified, verify

__all__ = [
    "BadRecord",
    "Index",
    "Log",
    "LogError",
    "NoLog",
    "Query",
    "Reader",
    "Receipt",
    "Verified",
    "verify",
]

# A hook only appends, and counts its milliseconds.
_LAZY = {
    "Index": "index.index",
    "Query": "index.query",
    "Reader": "reader",
    "Receipt": "reader",
    "Verified": "verification",
    "verify": "verification",
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"audit.{_LAZY[name]}"), name)
