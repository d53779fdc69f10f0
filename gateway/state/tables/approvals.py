"""One row for each question put to a person. A grant is such a row, once it has been answered."""

TABLES: tuple[str, ...] = (
    """CREATE TABLE approvals (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, session TEXT NOT NULL, policy TEXT NOT NULL,
        digest TEXT NOT NULL, subject TEXT NOT NULL, opened BIGINT NOT NULL, expires BIGINT NOT NULL)""",
    "CREATE INDEX approvals_by_session ON approvals (session, state, digest)",
    "CREATE INDEX approvals_by_age ON approvals (expires)",
)
