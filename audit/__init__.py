"""Receipts: a signed, chained log that many processes share."""

from audit.errors import BadRecord, LogError, NoLog
from audit.log import Log
from audit.reader import Reader, Receipt
from audit.verification import Verified, verify

__all__ = ["BadRecord", "Log", "LogError", "NoLog", "Reader", "Receipt", "Verified", "verify"]
