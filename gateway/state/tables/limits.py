"""One row for each limit and whoever it is kept for, however many calls there have been."""

TABLES: tuple[str, ...] = (
    # A session's row has `session` and goes with it. A principal's has `expires` instead.
    """CREATE TABLE limit_usage (
        name TEXT NOT NULL, unit TEXT NOT NULL, owner TEXT NOT NULL, ledger TEXT NOT NULL,
        session TEXT REFERENCES sessions ON DELETE CASCADE, expires BIGINT,
        PRIMARY KEY (name, unit, owner))""",
    "CREATE INDEX limit_usage_by_session ON limit_usage (session)",
)
