"""Tells the person what the relay did not pass on, without the secrets that a server may print."""

import re

from gatewright.detectors import mask
from gatewright.gateway.mcp import Report
from gatewright.gateway.mcp.lines import EDGE
from gatewright.gateway.system import diagnostics

REPORT_CHARACTERS = 500

_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*\Z")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]+|[\w-]+: .*")


class Reports:
    def __init__(self) -> None:
        self._in_key = False  # a printed key arrives a line at a time, and no line is one by itself

    def tell(self, report: Report) -> None:
        detail = report.detail
        if self._in_key and _KEY_LINE.fullmatch(detail):
            return
        self._in_key = bool(_KEY_BEGINS.search(detail))
        if len(detail.encode(errors="replace")) >= EDGE:  # it was cut, perhaps in the middle of a secret
            detail = detail.rpartition(" ")[0] or detail
        diagnostics.warn(report.event, sender=report.sender, detail=mask(detail)[:REPORT_CHARACTERS])
