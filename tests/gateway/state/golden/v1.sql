-- State as version 1 wrote it. Every later version must read it, so it never changes.
BEGIN TRANSACTION;
CREATE TABLE did (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            tool TEXT NOT NULL, PRIMARY KEY (session, tool));
INSERT INTO "did" VALUES('monday','web/fetch');
CREATE TABLE flagged_tools (
            server TEXT NOT NULL, tool TEXT NOT NULL, marks TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (server, tool));
INSERT INTO "flagged_tools" VALUES('maths','add','[["injection","abababababababababababab"]]',1800000000);
CREATE TABLE labels (
            session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            label TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (session, label));
INSERT INTO "labels" VALUES('monday','injected','web/fetch');
CREATE TABLE sessions (
            name TEXT PRIMARY KEY, started BIGINT NOT NULL, seen BIGINT NOT NULL);
INSERT INTO "sessions" VALUES('monday',1800000000,1800000000);
CREATE TABLE verdicts (
            model TEXT NOT NULL, definition TEXT NOT NULL, findings TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (model, definition));
INSERT INTO "verdicts" VALUES('model','digest','[{"kind":"injection","name":"order","start":4,"end":90,"score":0.75}]',1800000000);
CREATE INDEX sessions_by_age ON sessions (seen);
CREATE INDEX flagged_tools_by_age ON flagged_tools (seen);
CREATE INDEX verdicts_by_age ON verdicts (seen);
COMMIT;
PRAGMA user_version = 1;
