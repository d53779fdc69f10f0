"""The tables, as the steps that make them. A step that has shipped never changes: add another."""

STEPS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            name TEXT PRIMARY KEY, started BIGINT NOT NULL, seen BIGINT NOT NULL)""",
        """CREATE TABLE labels (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            label TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (session, label))""",
        """CREATE TABLE did (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT NOT NULL, PRIMARY KEY (session, tool))""",
        """CREATE TABLE flagged_tools (
            server TEXT NOT NULL, tool TEXT NOT NULL, marks TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (server, tool))""",
        """CREATE TABLE verdicts (
            model TEXT NOT NULL, definition TEXT NOT NULL, findings TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (model, definition))""",
        "CREATE INDEX sessions_by_age ON sessions (seen)",
        "CREATE INDEX flagged_tools_by_age ON flagged_tools (seen)",
        "CREATE INDEX verdicts_by_age ON verdicts (seen)",
    ),
)
