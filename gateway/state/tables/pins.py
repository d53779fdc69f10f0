"""Each tool's pinned definition, and beside it the change that is held, if there is one."""

TABLES: tuple[str, ...] = (
    """CREATE TABLE pins (
        server TEXT NOT NULL, tool TEXT NOT NULL, likeness TEXT NOT NULL, since BIGINT NOT NULL,
        digest TEXT NOT NULL, held_digest TEXT, held_because TEXT, size BIGINT NOT NULL,
        definition TEXT, held_definition TEXT,
        PRIMARY KEY (server, tool))""",
    "CREATE INDEX pins_by_likeness ON pins (likeness)",
    "CREATE INDEX pins_held ON pins (server) WHERE held_digest IS NOT NULL",
)
