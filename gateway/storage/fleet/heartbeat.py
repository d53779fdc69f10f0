"""Heartbeats, which tell a running gateway from one that was killed."""

import time

from gatewright.gateway.storage.state.postgres.connection import Connection

STALE_SECONDS = 15
MAX_HEARTBEATS = 10_000
RETURN_SECONDS = 3  # in which a running gateway finds a database that has come back

_SEEN = f"""
    SELECT run, seen > now() - interval '{STALE_SECONDS} s' AND backend IN (SELECT pid FROM pg_stat_activity)
        AND seen >= pg_postmaster_start_time()
    FROM gatewright.log_heartbeats WHERE run = ANY(%s)"""


def beat(connection: Connection, run: str) -> None:
    connection.execute(
        """INSERT INTO gatewright.log_heartbeats VALUES (%s, now(), pg_backend_pid())
        ON CONFLICT (run) DO UPDATE SET seen = excluded.seen, backend = excluded.backend""",
        [run],
    )


def end(connection: Connection, run: str) -> None:
    """Deletes a run's heartbeat.

    A killed gateway's last beat stays for `last_heard`, until there are too many.
    """
    connection.execute(
        """DELETE FROM gatewright.log_heartbeats WHERE run = %s
        OR run IN (SELECT run FROM gatewright.log_heartbeats ORDER BY seen DESC OFFSET %s)""",
        [run, MAX_HEARTBEATS],
    )


def alive(connection: Connection, runs: set[str]) -> set[str]:
    """Returns those of the runs that are still running.

    A killed process loses its connection at once. A lost machine keeps it, but stops beating.
    """
    deadline = time.monotonic() + RETURN_SECONDS
    asked = [run for run in runs if run.isalnum()]
    while True:
        found = {run for run, is_alive in connection.execute(_SEEN, [asked]) if is_alive}
        if found == runs or time.monotonic() > deadline or not _has_just_started(connection):
            return found
        time.sleep(0.1)


def last_heard(connection: Connection, runs: set[str]) -> float:
    """When any of them last beat, in seconds since 1970, or 0."""
    query = """SELECT coalesce(extract(epoch FROM max(seen))::float8, 0)
        FROM gatewright.log_heartbeats WHERE run = ANY(%s)"""
    [(seconds,)] = connection.execute(query, [[run for run in runs if run.isalnum()]])
    return float(seconds)


def _has_just_started(connection: Connection) -> bool:
    query = f"SELECT WHERE pg_postmaster_start_time() > now() - interval '{RETURN_SECONDS} s'"
    return connection.execute(query).rowcount > 0
