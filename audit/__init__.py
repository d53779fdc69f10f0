"""Receipts: a signed, chained log that many processes share."""

from audit.errors import LogError
from audit.log import Log

__all__ = ["Log", "LogError"]
