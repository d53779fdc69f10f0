"""The tables, as the steps that make them. A step that has shipped never changes: add another."""

_OF_SESSION = "session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE"

_SESSIONS = (
    """CREATE TABLE sessions (
        name TEXT PRIMARY KEY, started BIGINT NOT NULL, seen BIGINT NOT NULL,
        risk DOUBLE PRECISION NOT NULL DEFAULT 0, risk_at BIGINT NOT NULL DEFAULT 0,
        suspicious_until BIGINT NOT NULL DEFAULT 0, origin_count INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX sessions_by_age ON sessions (seen)",
    f"""CREATE TABLE labels (
        {_OF_SESSION}, label TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (session, label))""",
    f"CREATE TABLE did ({_OF_SESSION}, tool TEXT NOT NULL, PRIMARY KEY (session, tool))",
    f"""CREATE TABLE origins (
        {_OF_SESSION}, digest BIGINT NOT NULL, origin TEXT NOT NULL,
        PRIMARY KEY (session, digest)) WITHOUT ROWID""",
    f"""CREATE TABLE secrets (
        {_OF_SESSION}, anchor BIGINT NOT NULL, length INTEGER NOT NULL, digest BIGINT NOT NULL,
        PRIMARY KEY (session, digest))""",
    "CREATE TABLE halts (session TEXT PRIMARY KEY)",  # outlives its session, so that it cannot expire
)

_DEFINITIONS = (
    """CREATE TABLE flagged_tools (
        server TEXT NOT NULL, tool TEXT NOT NULL, marks TEXT NOT NULL, seen BIGINT NOT NULL,
        PRIMARY KEY (server, tool))""",
    "CREATE INDEX flagged_tools_by_age ON flagged_tools (seen)",
    """CREATE TABLE verdicts (
        model TEXT NOT NULL, definition TEXT NOT NULL, findings TEXT NOT NULL, seen BIGINT NOT NULL,
        PRIMARY KEY (model, definition))""",
    "CREATE INDEX verdicts_by_age ON verdicts (seen)",
    """CREATE TABLE pins (
        server TEXT NOT NULL, tool TEXT NOT NULL, likeness TEXT NOT NULL, since BIGINT NOT NULL,
        digest TEXT NOT NULL, held_digest TEXT, held_because TEXT, size BIGINT NOT NULL,
        definition TEXT, held_definition TEXT, PRIMARY KEY (server, tool))""",
    "CREATE INDEX pins_by_likeness ON pins (likeness)",
    "CREATE INDEX pins_held ON pins (server) WHERE held_digest IS NOT NULL",
)

# One row for each question put to a person. A grant is such a row, once it has been answered.
_APPROVALS = (
    """CREATE TABLE approvals (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, session TEXT NOT NULL, policy TEXT NOT NULL,
        digest TEXT NOT NULL, subject TEXT NOT NULL, opened BIGINT NOT NULL, expires BIGINT NOT NULL)""",
    "CREATE INDEX approvals_by_session ON approvals (session, state, digest)",
    "CREATE INDEX approvals_by_age ON approvals (expires)",
)

# One row for each limit and owner. A session's has `session` and goes with it; a principal's `expires`.
_LIMITS = (
    """CREATE TABLE limit_usage (
        name TEXT NOT NULL, unit TEXT NOT NULL, owner TEXT NOT NULL, ledger TEXT NOT NULL,
        session TEXT REFERENCES sessions ON DELETE CASCADE, expires BIGINT,
        PRIMARY KEY (name, unit, owner))""",
    "CREATE INDEX limit_usage_by_session ON limit_usage (session)",
)

_TOKENS = (
    """CREATE TABLE tokens (
        id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, principal TEXT NOT NULL, claims TEXT NOT NULL,
        created BIGINT NOT NULL, expires BIGINT)""",
)

# The definitions that `vet` admitted. A tool may have one for each era of the protocol.
_VETTING = (
    """CREATE TABLE admitted (
        server TEXT NOT NULL, tool TEXT NOT NULL, digest TEXT NOT NULL,
        PRIMARY KEY (server, tool, digest))""",
)

# Passages take the place of `origins`, which had a row for each destination.
_PASSAGES = (
    f"""CREATE TABLE passages (
        {_OF_SESSION}, id TEXT NOT NULL, role TEXT NOT NULL, source TEXT NOT NULL, quote TEXT NOT NULL,
        keys TEXT NOT NULL, UNIQUE (session, id, role))""",
    "CREATE INDEX passages_by_role ON passages (role, session)",
    """INSERT INTO passages SELECT session, origin,
        CASE origin WHEN 'person' THEN 'user' WHEN 'call' THEN 'echo' WHEN 'field' THEN 'field' ELSE 'prose'
        END, 'an earlier result', '', group_concat(printf('%010x', (digest & 0xfffffffffffffff) >> 20), ' ')
        FROM origins GROUP BY session, origin""",
    "DROP TABLE origins",
    "ALTER TABLE sessions RENAME COLUMN origin_count TO remembered",
    "CREATE TABLE dismissed (id TEXT PRIMARY KEY, seen BIGINT NOT NULL)",
    """CREATE TABLE conversations (
        name TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, process TEXT NOT NULL, place TEXT NOT
        NULL, active BIGINT NOT NULL, heir_of TEXT NOT NULL)""",
    "CREATE INDEX conversations_by_process ON conversations (process)",
)

STEPS: tuple[tuple[str, ...], ...] = (
    (*_SESSIONS, *_DEFINITIONS, *_APPROVALS, *_LIMITS),
    (*_TOKENS, *_VETTING),
    _PASSAGES,
    ("ALTER TABLE flagged_tools ADD COLUMN policy TEXT NOT NULL DEFAULT ''",),
)
