"""The tables of `gateway/storage/state/schema.py`, for PostgreSQL. A step that has shipped never changes.

Text is kept as its UTF-8 bytes. So NUL is stored, the database's encoding does not matter, and order and
equality are SQLite's under any collation. A btree refuses a key of over 2,700 bytes, so the names that a
server or a caller chooses are unique by their SHA-256, and found through hash indexes.
"""

PART = "state"

_OF_SESSION = "session BYTEA NOT NULL REFERENCES gatewright.sessions ON DELETE CASCADE"
_ROWID = "rowid BIGINT GENERATED ALWAYS AS IDENTITY"  # the order of insertion, under SQLite's name for it

_SESSIONS = (
    f"""CREATE TABLE gatewright.sessions (
        name BYTEA PRIMARY KEY, started BIGINT NOT NULL, seen BIGINT NOT NULL,
        risk DOUBLE PRECISION NOT NULL DEFAULT 0, risk_at BIGINT NOT NULL DEFAULT 0,
        suspicious_until BIGINT NOT NULL DEFAULT 0, origin_count INTEGER NOT NULL DEFAULT 0, {_ROWID})""",
    "CREATE INDEX ON gatewright.sessions (seen, rowid)",
    f"CREATE TABLE gatewright.labels ({_OF_SESSION}, label BYTEA NOT NULL, source BYTEA NOT NULL)",
    "CREATE UNIQUE INDEX ON gatewright.labels (session, sha256(label))",
    f"CREATE TABLE gatewright.did ({_OF_SESSION}, tool BYTEA NOT NULL)",
    "CREATE UNIQUE INDEX ON gatewright.did (session, sha256(tool))",
    f"""CREATE TABLE gatewright.origins (
        {_OF_SESSION}, digest BIGINT NOT NULL, origin BYTEA NOT NULL, PRIMARY KEY (session, digest))""",
    f"""CREATE TABLE gatewright.secrets (
        {_OF_SESSION}, anchor BIGINT NOT NULL, length INTEGER NOT NULL, digest BIGINT NOT NULL,
        PRIMARY KEY (session, digest))""",
    "CREATE TABLE gatewright.halts (session BYTEA PRIMARY KEY)",
)

_DEFINITIONS = (
    f"""CREATE TABLE gatewright.flagged_tools (
        server BYTEA NOT NULL, tool BYTEA NOT NULL, marks BYTEA NOT NULL, seen BIGINT NOT NULL, {_ROWID})""",
    "CREATE UNIQUE INDEX ON gatewright.flagged_tools (server, sha256(tool))",
    "CREATE INDEX ON gatewright.flagged_tools (seen, rowid)",
    f"""CREATE TABLE gatewright.verdicts (
        model BYTEA NOT NULL, definition BYTEA NOT NULL, findings BYTEA NOT NULL, seen BIGINT NOT NULL,
        {_ROWID}, PRIMARY KEY (model, definition))""",
    "CREATE INDEX ON gatewright.verdicts (seen, rowid)",
    """CREATE TABLE gatewright.pins (
        server BYTEA NOT NULL, tool BYTEA NOT NULL, likeness BYTEA NOT NULL, since BIGINT NOT NULL,
        digest BYTEA NOT NULL, held_digest BYTEA, held_because BYTEA, size BIGINT NOT NULL,
        definition BYTEA, held_definition BYTEA)""",
    "CREATE UNIQUE INDEX ON gatewright.pins (server, sha256(tool))",
    "CREATE INDEX ON gatewright.pins USING hash (tool)",
    "CREATE INDEX ON gatewright.pins USING hash (likeness)",
    "CREATE INDEX ON gatewright.pins (server) WHERE held_digest IS NOT NULL",
    "CREATE TABLE gatewright.admitted (server BYTEA NOT NULL, tool BYTEA NOT NULL, digest BYTEA NOT NULL)",
    "CREATE UNIQUE INDEX ON gatewright.admitted (server, sha256(tool), digest)",
)

_APPROVALS = (
    """CREATE TABLE gatewright.approvals (
        id BYTEA PRIMARY KEY, state BYTEA NOT NULL, session BYTEA NOT NULL, policy BYTEA NOT NULL,
        digest BYTEA NOT NULL, subject BYTEA NOT NULL, opened BIGINT NOT NULL, expires BIGINT NOT NULL)""",
    "CREATE INDEX ON gatewright.approvals (session, state, digest)",
    "CREATE INDEX ON gatewright.approvals (expires)",
)

_LIMITS = (
    """CREATE TABLE gatewright.limit_usage (
        name BYTEA NOT NULL, unit BYTEA NOT NULL, owner BYTEA NOT NULL, ledger BYTEA NOT NULL,
        session BYTEA REFERENCES gatewright.sessions ON DELETE CASCADE, expires BIGINT)""",
    "CREATE UNIQUE INDEX ON gatewright.limit_usage (sha256(name), unit, sha256(owner))",
    "CREATE INDEX ON gatewright.limit_usage USING hash (owner)",
    "CREATE INDEX ON gatewright.limit_usage (session)",
)

_TOKENS = (
    f"""CREATE TABLE gatewright.tokens (
        id BYTEA PRIMARY KEY, digest BYTEA NOT NULL UNIQUE, principal BYTEA NOT NULL, claims BYTEA NOT NULL,
        created BIGINT NOT NULL, expires BIGINT, {_ROWID})""",
)

# A database that publishes all its tables for replication refuses to change one that has no identity.
_IDENTITIES = tuple(
    f"ALTER TABLE gatewright.{table} REPLICA IDENTITY FULL"
    for table in ("labels", "did", "flagged_tools", "pins", "admitted", "limit_usage")
)

_PASSAGES = (
    f"""CREATE TABLE gatewright.passages (
        {_OF_SESSION}, id BYTEA NOT NULL, role BYTEA NOT NULL, source BYTEA NOT NULL, quote BYTEA NOT NULL,
        keys BYTEA NOT NULL, {_ROWID}, PRIMARY KEY (session, id, role))""",
    "CREATE INDEX ON gatewright.passages (role, session)",
    """INSERT INTO gatewright.passages SELECT session, origin,
        CASE origin WHEN 'person' THEN 'user' WHEN 'call' THEN 'echo' WHEN 'field' THEN 'field'
        ELSE 'prose'::BYTEA END, 'an earlier result', '',
        string_agg(lpad(to_hex((digest & 1152921504606846975) >> 20), 10, '0'), ' ')::BYTEA
        FROM gatewright.origins GROUP BY session, origin""",
    "DROP TABLE gatewright.origins",
    "ALTER TABLE gatewright.sessions RENAME COLUMN origin_count TO remembered",
    "CREATE TABLE gatewright.dismissed (id BYTEA PRIMARY KEY, seen BIGINT NOT NULL)",
    f"""CREATE TABLE gatewright.conversations (
        name BYTEA PRIMARY KEY REFERENCES gatewright.sessions ON DELETE CASCADE, process BYTEA NOT NULL,
        place BYTEA NOT NULL, active BIGINT NOT NULL, heir_of BYTEA NOT NULL, {_ROWID})""",
    "CREATE INDEX ON gatewright.conversations (process)",
)

STEPS: tuple[tuple[str, ...], ...] = (
    (*_SESSIONS, *_DEFINITIONS, *_APPROVALS, *_LIMITS, *_TOKENS, *_IDENTITIES),
    _PASSAGES,
    ("ALTER TABLE gatewright.flagged_tools ADD COLUMN policy BYTEA NOT NULL DEFAULT ''",),
)
