"""Says what is old enough to forget, without trusting one reading of the clock."""

from gatewright.gateway.storage.state.database import Transaction

DAY_SECONDS = 24 * 3600
KEEP_DAYS = 30


def cutoff(db: Transaction, now: float) -> int:
    """The time before which unused rows have expired.

    Only days on which some session was last seen count. A clock that is wrong by any amount adds one day.
    """
    query = f"SELECT DISTINCT seen / {DAY_SECONDS} AS n FROM sessions ORDER BY n DESC LIMIT 1 OFFSET ?"
    [day] = db.execute(query, [KEEP_DAYS]).fetchone() or [0]
    return min(int(day) * DAY_SECONDS, int(now) - KEEP_DAYS * DAY_SECONDS)
