"""Scans off the loop, and what is cached of them."""

import threading
from contextlib import closing
from types import SimpleNamespace

from gatewright.audit import Log
from gatewright.detectors import Finding, Report
from gatewright.gateway.gate import Passage
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.links.workers import Workers
from gatewright.gateway.mcp import Scan
from gatewright.gateway.storage.state import Store
from support.wire import PATIENCE


class Flaky:
    """A scanner that is down for text that says so."""

    digest = "model"

    def quick_scan(self, text, channel):
        return None

    def scan(self, text, channel):
        return Report((Finding("unscanned", "down", 0, 4),) if text == "down" else ())


def test_an_unscanned_definition_is_not_cached(tmp_path):
    with closing(Store(tmp_path)) as store, closing(Log(tmp_path)) as log:
        scanning = Scanning(Flaky(), store, log)
        passages = [Passage(text, "description") for text in ("fine", "down")]
        scanning.quick_scan(passages)
        scanning.finish(passages)
        scanning.cache_verdicts(passages)
        assert [scanning.quick_scan([Passage(text, "description")]) for text in ("fine", "down")] == [
            True,
            False,
        ]


def test_a_short_scan_does_not_queue_behind_long_ones():
    release = threading.Event()
    short = Scan(SimpleNamespace(unscanned_length=5, scan=lambda: None))
    long = Scan(SimpleNamespace(unscanned_length=10**6, scan=lambda: release.wait(PATIENCE)))
    workers = Workers()
    for scan in [long] * 8 + [short]:
        workers.submit(scan)
    assert workers.collect() == [short]
    release.set()
