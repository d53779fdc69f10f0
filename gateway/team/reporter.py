"""The background process that makes an enrolled home's rounds, for as long as its agents are at work."""

import fcntl
import os
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from gatewright.gateway.team import rounds
from gatewright.gateway.team.messages import Client
from gatewright.gateway.team.waking import asking_file, enrolment_file, reporter_file

ROUND_SECONDS = 20  # at most, so that a halt comes within a minute even if one round is lost
ASKING_SECONDS = 5  # while a call waits for an approver
REVOKED_SECONDS = 600
SURVEY_SECONDS = 300
IDLE_SECONDS = 15 * 60
LIFE_SECONDS = 3600  # then it starts afresh, as the version that is installed by then


def run(home: Path, survey: Callable[[], list[Client]]) -> None:
    """Returns at once if the home has a reporter already."""
    with reporter_file(home).open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        _Reporter(home, file.fileno()).run(survey)


class _Reporter:
    """Times are the wall clock's, which goes on while a laptop sleeps."""

    def __init__(self, home: Path, lock: int) -> None:
        self._home = home
        self._lock = lock
        self._started = time.time()

    def run(self, survey: Callable[[], list[Client]]) -> None:
        clients = survey()
        surveyed = time.time()
        while self._is_enrolled():
            asking_file(self._home).unlink(missing_ok=True)
            outcome = rounds.run(self._home, clients)
            if outcome.has_more:
                continue
            is_asking = outcome.is_asking and not outcome.problem
            if not is_asking and time.time() - os.fstat(self._lock).st_mtime > IDLE_SECONDS:
                return
            seconds = REVOKED_SECONDS if outcome.revoked else ROUND_SECONDS
            if is_asking:
                seconds = ASKING_SECONDS
            self._pause(seconds * random.uniform(0.75, 1))  # laptops that woke together drift apart
            if time.time() - self._started > LIFE_SECONDS:
                os.execv(sys.executable, sys.orig_argv)
            if abs(time.time() - surveyed) > SURVEY_SECONDS:
                clients = survey()
                surveyed = time.time()

    def _pause(self, seconds: float) -> None:
        began = time.time()
        while 0 <= time.time() - began < seconds and self._is_enrolled():
            time.sleep(0.5)
            if asking_file(self._home).exists():
                return

    def _is_enrolled(self) -> bool:
        """A lock that has been deleted is that of an earlier enrolment."""
        return os.fstat(self._lock).st_nlink > 0 and enrolment_file(self._home).exists()
