-- Times are seconds since the Unix epoch. JSON is kept as text, since PostgreSQL's JSON types
-- refuse the escapes that a NUL or broken Unicode needs.

-- Not Alembic's default name, so that the log can share a database with an app that uses Alembic.
CREATE TABLE eitherway_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT eitherway_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE eitherway_records (
    id TEXT NOT NULL PRIMARY KEY,
    created_at {float} NOT NULL,
    decision TEXT NOT NULL,
    version TEXT,
    mode TEXT NOT NULL,
    source TEXT NOT NULL,
    reason TEXT NOT NULL,
    rule TEXT NOT NULL,
    trust TEXT NOT NULL,
    score {float},
    elapsed {float} NOT NULL,
    compare_chance {float} NOT NULL,
    input TEXT,
    rule_value TEXT,
    tags TEXT,
    -- The rest is empty unless the model was asked.
    model TEXT,
    llm_result TEXT,
    llm_elapsed {float},
    llm_value TEXT,
    agrees BOOLEAN,
    surface BOOLEAN,
    differences TEXT,
    calls INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    attempts TEXT,
    detail TEXT,
    traceback TEXT
);
CREATE INDEX eitherway_records_by_decision ON eitherway_records (decision, id);
-- A query uses a partial index only if it repeats the index's condition word for word.
CREATE INDEX eitherway_records_diverged ON eitherway_records (id, decision, rule) WHERE NOT agrees;
CREATE INDEX eitherway_records_diverged_by_rule ON eitherway_records (decision, rule, id) WHERE NOT agrees;
CREATE INDEX eitherway_records_failed ON eitherway_records (decision, id) WHERE detail IS NOT NULL;

CREATE VIEW eitherway_log AS SELECT
    id, {created_at_as_timestamp} AS created_at,
    decision, version, mode, source, reason, rule, score, elapsed, input, rule_value, llm_value,
    agrees, surface, differences AS details, model, detail, tags
FROM eitherway_records;

-- No foreign key: an override may arrive before its record does.
CREATE TABLE eitherway_overrides (
    id {serial} NOT NULL PRIMARY KEY,
    record_id TEXT NOT NULL,
    decision TEXT NOT NULL,
    created_at {float} NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX eitherway_overrides_by_record ON eitherway_overrides (record_id);

CREATE TABLE eitherway_modes (decision TEXT NOT NULL PRIMARY KEY, mode TEXT NOT NULL);

CREATE TABLE eitherway_writers (
    id TEXT NOT NULL PRIMARY KEY,
    seen_at {float} NOT NULL,
    batch BIGINT NOT NULL,
    dropped BIGINT NOT NULL
);

CREATE TABLE eitherway_verdicts (
    record_id TEXT NOT NULL PRIMARY KEY,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    verdict TEXT NOT NULL,
    created_at {float} NOT NULL
);

CREATE TABLE eitherway_prices (
    model TEXT NOT NULL PRIMARY KEY,
    input_price {float} NOT NULL,
    output_price {float} NOT NULL
);

CREATE TABLE eitherway_counts (
    span INTEGER NOT NULL,
    start BIGINT NOT NULL,
    decision TEXT NOT NULL,
    measure TEXT NOT NULL,
    label TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (span, start, decision, measure, label)
) {without_rowid};
