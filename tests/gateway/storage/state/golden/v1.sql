-- State as version 1 wrote it. Every later version must read it, so it never changes.
BEGIN TRANSACTION;
CREATE TABLE approvals (
        id TEXT PRIMARY KEY, state TEXT NOT NULL, session TEXT NOT NULL, policy TEXT NOT NULL,
        digest TEXT NOT NULL, subject TEXT NOT NULL, opened BIGINT NOT NULL, expires BIGINT NOT NULL);
INSERT INTO "approvals" VALUES('c7e935f7d1ed','pending','monday','policy','action','{"server":"ci","method":"tools/call","tool":"deploy","rules":["check"],"reasons":["check"],"grants":["cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"],"aimed":false,"question":"Deploy?"}',1800000000000000,1800003600);
CREATE TABLE did (session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, tool TEXT NOT NULL, PRIMARY KEY (session, tool));
INSERT INTO "did" VALUES('monday','web/fetch');
CREATE TABLE flagged_tools (
        server TEXT NOT NULL, tool TEXT NOT NULL, marks TEXT NOT NULL, seen BIGINT NOT NULL,
        PRIMARY KEY (server, tool));
INSERT INTO "flagged_tools" VALUES('maths','add','[["injection","abababababababababababab"]]',1800000000);
CREATE TABLE halts (session TEXT PRIMARY KEY);
INSERT INTO "halts" VALUES('monday');
CREATE TABLE labels (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, label TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (session, label));
INSERT INTO "labels" VALUES('monday','injected','web/fetch');
CREATE TABLE limit_usage (
        name TEXT NOT NULL, unit TEXT NOT NULL, owner TEXT NOT NULL, ledger TEXT NOT NULL,
        session TEXT REFERENCES sessions ON DELETE CASCADE, expires BIGINT,
        PRIMARY KEY (name, unit, owner));
INSERT INTO "limit_usage" VALUES('spend','sum','principal ada','[[[1800000000000,1800000000000,"2.5"]],86400000,1800000000000]',NULL,1800086400000);
CREATE TABLE origins (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, digest BIGINT NOT NULL, origin TEXT NOT NULL,
        PRIMARY KEY (session, digest)) WITHOUT ROWID;
INSERT INTO "origins" VALUES('monday',7,'prose');
CREATE TABLE pins (
        server TEXT NOT NULL, tool TEXT NOT NULL, likeness TEXT NOT NULL, since BIGINT NOT NULL,
        digest TEXT NOT NULL, held_digest TEXT, held_because TEXT, size BIGINT NOT NULL,
        definition TEXT, held_definition TEXT, PRIMARY KEY (server, tool));
INSERT INTO "pins" VALUES('maths','add','add',1800000000,'d1','d2','running',34,'{"name":"add"}','{"name":"add","x":1}');
CREATE TABLE secrets (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, anchor BIGINT NOT NULL, length INTEGER NOT NULL, digest BIGINT NOT NULL,
        PRIMARY KEY (session, digest));
INSERT INTO "secrets" VALUES('monday',1,16,2);
CREATE TABLE sessions (
        name TEXT PRIMARY KEY, started BIGINT NOT NULL, seen BIGINT NOT NULL,
        risk DOUBLE PRECISION NOT NULL DEFAULT 0, risk_at BIGINT NOT NULL DEFAULT 0,
        suspicious_until BIGINT NOT NULL DEFAULT 0, origin_count INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES('monday',1800000000,1800000000,2.0,1800000000,0,1);
CREATE TABLE verdicts (
        model TEXT NOT NULL, definition TEXT NOT NULL, findings TEXT NOT NULL, seen BIGINT NOT NULL,
        PRIMARY KEY (model, definition));
INSERT INTO "verdicts" VALUES('model','digest','[{"kind":"injection","name":"order","start":4,"end":90,"score":0.75}]',1800000000);
CREATE INDEX sessions_by_age ON sessions (seen);
CREATE INDEX flagged_tools_by_age ON flagged_tools (seen);
CREATE INDEX verdicts_by_age ON verdicts (seen);
CREATE INDEX pins_by_likeness ON pins (likeness);
CREATE INDEX pins_held ON pins (server) WHERE held_digest IS NOT NULL;
CREATE INDEX approvals_by_session ON approvals (session, state, digest);
CREATE INDEX approvals_by_age ON approvals (expires);
CREATE INDEX limit_usage_by_session ON limit_usage (session);
COMMIT;
PRAGMA user_version = 1;
