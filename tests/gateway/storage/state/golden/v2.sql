-- What version 2 adds to v1.sql.
CREATE TABLE tokens (
        id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, principal TEXT NOT NULL, claims TEXT NOT NULL,
        created BIGINT NOT NULL, expires BIGINT);
INSERT INTO "tokens" VALUES('0123456789ab','86c55c305f021b70bc31eaf6ea8feff311e1c55e8cd6c9e33764b26a5d4e2880','ada','["groups=admin"]',1800000000,1900000000);
CREATE TABLE admitted (
        server TEXT NOT NULL, tool TEXT NOT NULL, digest TEXT NOT NULL,
        PRIMARY KEY (server, tool, digest));
INSERT INTO "admitted" VALUES('maths','add','d1');
PRAGMA user_version = 2;
