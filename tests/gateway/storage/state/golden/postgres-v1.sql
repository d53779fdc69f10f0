-- Version 1 of the state, from pg_dump. It never changes.
CREATE SCHEMA gatewright;
CREATE TABLE gatewright.admitted (
    server bytea NOT NULL,
    tool bytea NOT NULL,
    digest bytea NOT NULL
);
ALTER TABLE ONLY gatewright.admitted REPLICA IDENTITY FULL;
CREATE TABLE gatewright.approvals (
    id bytea NOT NULL,
    state bytea NOT NULL,
    session bytea NOT NULL,
    policy bytea NOT NULL,
    digest bytea NOT NULL,
    subject bytea NOT NULL,
    opened bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE gatewright.did (
    session bytea NOT NULL,
    tool bytea NOT NULL
);
ALTER TABLE ONLY gatewright.did REPLICA IDENTITY FULL;
CREATE TABLE gatewright.flagged_tools (
    server bytea NOT NULL,
    tool bytea NOT NULL,
    marks bytea NOT NULL,
    seen bigint NOT NULL,
    rowid bigint NOT NULL
);
ALTER TABLE ONLY gatewright.flagged_tools REPLICA IDENTITY FULL;
ALTER TABLE gatewright.flagged_tools ALTER COLUMN rowid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME gatewright.flagged_tools_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE gatewright.halts (
    session bytea NOT NULL
);
CREATE TABLE gatewright.labels (
    session bytea NOT NULL,
    label bytea NOT NULL,
    source bytea NOT NULL
);
ALTER TABLE ONLY gatewright.labels REPLICA IDENTITY FULL;
CREATE TABLE gatewright.limit_usage (
    name bytea NOT NULL,
    unit bytea NOT NULL,
    owner bytea NOT NULL,
    ledger bytea NOT NULL,
    session bytea,
    expires bigint
);
ALTER TABLE ONLY gatewright.limit_usage REPLICA IDENTITY FULL;
CREATE TABLE gatewright.origins (
    session bytea NOT NULL,
    digest bigint NOT NULL,
    origin bytea NOT NULL
);
CREATE TABLE gatewright.pins (
    server bytea NOT NULL,
    tool bytea NOT NULL,
    likeness bytea NOT NULL,
    since bigint NOT NULL,
    digest bytea NOT NULL,
    held_digest bytea,
    held_because bytea,
    size bigint NOT NULL,
    definition bytea,
    held_definition bytea
);
ALTER TABLE ONLY gatewright.pins REPLICA IDENTITY FULL;
CREATE TABLE gatewright.secrets (
    session bytea NOT NULL,
    anchor bigint NOT NULL,
    length integer NOT NULL,
    digest bigint NOT NULL
);
CREATE TABLE gatewright.sessions (
    name bytea NOT NULL,
    started bigint NOT NULL,
    seen bigint NOT NULL,
    risk double precision DEFAULT 0 NOT NULL,
    risk_at bigint DEFAULT 0 NOT NULL,
    suspicious_until bigint DEFAULT 0 NOT NULL,
    origin_count integer DEFAULT 0 NOT NULL,
    rowid bigint NOT NULL
);
ALTER TABLE gatewright.sessions ALTER COLUMN rowid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME gatewright.sessions_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE gatewright.tokens (
    id bytea NOT NULL,
    digest bytea NOT NULL,
    principal bytea NOT NULL,
    claims bytea NOT NULL,
    created bigint NOT NULL,
    expires bigint,
    rowid bigint NOT NULL
);
ALTER TABLE gatewright.tokens ALTER COLUMN rowid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME gatewright.tokens_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE gatewright.verdicts (
    model bytea NOT NULL,
    definition bytea NOT NULL,
    findings bytea NOT NULL,
    seen bigint NOT NULL,
    rowid bigint NOT NULL
);
ALTER TABLE gatewright.verdicts ALTER COLUMN rowid ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME gatewright.verdicts_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE gatewright.versions (
    part text NOT NULL,
    version integer NOT NULL
);
INSERT INTO gatewright.admitted VALUES ('maths', 'add', 'd1');
INSERT INTO gatewright.approvals VALUES ('760552bdc964', 'pending', 'monday', 'policy', 'action', '{"server":"notes","method":"tools/call","tool":"deploy","rules":["check"],"reasons":["check"],"grants":[],"aimed":false,"question":"Deploy?"}', 1800000000000000, 1800003600);
INSERT INTO gatewright.did VALUES ('monday', 'web/fetch');
INSERT INTO gatewright.flagged_tools OVERRIDING SYSTEM VALUE VALUES ('maths', 'add', '[["injection","abababababababababababab"]]', 1800000000, 1);
INSERT INTO gatewright.halts VALUES ('monday');
INSERT INTO gatewright.labels VALUES ('monday', 'injected', 'web/fetch');
INSERT INTO gatewright.limit_usage VALUES ('calls', 'calls', 'principal ada', '[[[1800000000000,1800000000000,"1"]],60000,1800000000000]', NULL, 1800000060000);
INSERT INTO gatewright.origins VALUES ('monday', 7, 'prose');
INSERT INTO gatewright.pins VALUES ('maths', 'add', 'add', 1800000000, 'd1', 'd2', 'changed', 4, '{}', '{}');
INSERT INTO gatewright.secrets VALUES ('monday', 1, 16, 2);
INSERT INTO gatewright.sessions OVERRIDING SYSTEM VALUE VALUES ('monday', 1800000000, 1800000000, 2, 1800000000, 0, 1, 1);
INSERT INTO gatewright.tokens OVERRIDING SYSTEM VALUE VALUES ('1d', 'digest', 'ada', '["groups=admin"]', 1800000000, NULL, 1);
INSERT INTO gatewright.verdicts OVERRIDING SYSTEM VALUE VALUES ('model', 'digest', '[{"kind":"injection","name":"order","start":4,"end":90,"score":0.75}]', 1800000000, 1);
INSERT INTO gatewright.versions VALUES ('state', 1);
SELECT pg_catalog.setval('gatewright.flagged_tools_rowid_seq', 1, true);
SELECT pg_catalog.setval('gatewright.sessions_rowid_seq', 4, true);
SELECT pg_catalog.setval('gatewright.tokens_rowid_seq', 1, true);
SELECT pg_catalog.setval('gatewright.verdicts_rowid_seq', 1, true);
ALTER TABLE ONLY gatewright.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gatewright.halts
    ADD CONSTRAINT halts_pkey PRIMARY KEY (session);
ALTER TABLE ONLY gatewright.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (session, digest);
ALTER TABLE ONLY gatewright.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (session, digest);
ALTER TABLE ONLY gatewright.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY gatewright.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY gatewright.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gatewright.verdicts
    ADD CONSTRAINT verdicts_pkey PRIMARY KEY (model, definition);
ALTER TABLE ONLY gatewright.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (part);
CREATE UNIQUE INDEX admitted_server_sha256_digest_idx ON gatewright.admitted USING btree (server, sha256(tool), digest);
CREATE INDEX approvals_expires_idx ON gatewright.approvals USING btree (expires);
CREATE INDEX approvals_session_state_digest_idx ON gatewright.approvals USING btree (session, state, digest);
CREATE UNIQUE INDEX did_session_sha256_idx ON gatewright.did USING btree (session, sha256(tool));
CREATE INDEX flagged_tools_seen_rowid_idx ON gatewright.flagged_tools USING btree (seen, rowid);
CREATE UNIQUE INDEX flagged_tools_server_sha256_idx ON gatewright.flagged_tools USING btree (server, sha256(tool));
CREATE UNIQUE INDEX labels_session_sha256_idx ON gatewright.labels USING btree (session, sha256(label));
CREATE INDEX limit_usage_owner_idx ON gatewright.limit_usage USING hash (owner);
CREATE INDEX limit_usage_session_idx ON gatewright.limit_usage USING btree (session);
CREATE UNIQUE INDEX limit_usage_sha256_unit_sha2561_idx ON gatewright.limit_usage USING btree (sha256(name), unit, sha256(owner));
CREATE INDEX pins_likeness_idx ON gatewright.pins USING hash (likeness);
CREATE INDEX pins_server_idx ON gatewright.pins USING btree (server) WHERE (held_digest IS NOT NULL);
CREATE UNIQUE INDEX pins_server_sha256_idx ON gatewright.pins USING btree (server, sha256(tool));
CREATE INDEX pins_tool_idx ON gatewright.pins USING hash (tool);
CREATE INDEX sessions_seen_rowid_idx ON gatewright.sessions USING btree (seen, rowid);
CREATE INDEX verdicts_seen_rowid_idx ON gatewright.verdicts USING btree (seen, rowid);
ALTER TABLE ONLY gatewright.did
    ADD CONSTRAINT did_session_fkey FOREIGN KEY (session) REFERENCES gatewright.sessions(name) ON DELETE CASCADE;
ALTER TABLE ONLY gatewright.labels
    ADD CONSTRAINT labels_session_fkey FOREIGN KEY (session) REFERENCES gatewright.sessions(name) ON DELETE CASCADE;
ALTER TABLE ONLY gatewright.limit_usage
    ADD CONSTRAINT limit_usage_session_fkey FOREIGN KEY (session) REFERENCES gatewright.sessions(name) ON DELETE CASCADE;
ALTER TABLE ONLY gatewright.origins
    ADD CONSTRAINT origins_session_fkey FOREIGN KEY (session) REFERENCES gatewright.sessions(name) ON DELETE CASCADE;
ALTER TABLE ONLY gatewright.secrets
    ADD CONSTRAINT secrets_session_fkey FOREIGN KEY (session) REFERENCES gatewright.sessions(name) ON DELETE CASCADE;
