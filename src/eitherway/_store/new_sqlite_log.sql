-- What the migrations make of an empty SQLite file. A test holds the two together.
CREATE TABLE eitherway_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT eitherway_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE eitherway_records (
    id TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    decision TEXT NOT NULL,
    version TEXT,
    mode TEXT NOT NULL,
    source TEXT NOT NULL,
    reason TEXT NOT NULL,
    rule TEXT NOT NULL,
    trust TEXT NOT NULL,
    score DOUBLE,
    elapsed DOUBLE NOT NULL,
    compare_chance DOUBLE NOT NULL,
    input TEXT,
    rule_value TEXT,
    tags TEXT,
    model TEXT,
    llm_result TEXT,
    llm_elapsed DOUBLE,
    llm_value TEXT,
    agrees BOOLEAN,
    surface BOOLEAN,
    differences TEXT,
    calls INTEGER,
    input_tokens BIGINT,
    output_tokens BIGINT,
    attempts TEXT,
    detail TEXT,
    traceback TEXT,
    basis TEXT,
    PRIMARY KEY (id)
);

CREATE INDEX eitherway_records_by_decision ON eitherway_records (decision, id);

CREATE INDEX eitherway_records_diverged ON eitherway_records (id, decision, rule) WHERE NOT agrees;

CREATE INDEX eitherway_records_diverged_by_rule ON eitherway_records (decision, rule, id) WHERE NOT agrees;

CREATE INDEX eitherway_records_failed ON eitherway_records (decision, id) WHERE detail IS NOT NULL;

CREATE TABLE eitherway_overrides (
    id INTEGER NOT NULL,
    record_id TEXT NOT NULL,
    decision TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX eitherway_overrides_by_record ON eitherway_overrides (record_id);

CREATE TABLE eitherway_modes (
    decision TEXT NOT NULL,
    mode TEXT NOT NULL,
    PRIMARY KEY (decision)
);

CREATE TABLE eitherway_writers (
    id TEXT NOT NULL,
    seen_at DOUBLE NOT NULL,
    batch BIGINT NOT NULL,
    dropped BIGINT NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE eitherway_verdicts (
    record_id TEXT NOT NULL,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    verdict TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    PRIMARY KEY (record_id)
);

CREATE TABLE eitherway_prices (
    model TEXT NOT NULL,
    input_price DOUBLE NOT NULL,
    output_price DOUBLE NOT NULL,
    PRIMARY KEY (model)
);

CREATE TABLE eitherway_counts (
    span INTEGER NOT NULL,
    start BIGINT NOT NULL,
    decision TEXT NOT NULL,
    measure TEXT NOT NULL,
    label TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (span, start, decision, measure, label)
)
 WITHOUT ROWID;

CREATE TABLE eitherway_standings (
    id INTEGER NOT NULL,
    decision TEXT NOT NULL,
    basis TEXT NOT NULL,
    model TEXT NOT NULL,
    max_disagreement DOUBLE NOT NULL,
    rule TEXT NOT NULL,
    trust TEXT NOT NULL,
    skips BOOLEAN NOT NULL,
    tallies TEXT NOT NULL,
    updated_at DOUBLE NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE eitherway_standing_changes (
    id INTEGER NOT NULL,
    standing_id INTEGER NOT NULL,
    created_at DOUBLE NOT NULL,
    skips BOOLEAN NOT NULL,
    compared BIGINT NOT NULL,
    differed BIGINT NOT NULL,
    PRIMARY KEY (id)
);

CREATE VIEW eitherway_log AS SELECT
    id, strftime('%Y-%m-%dT%H:%M:%fZ', created_at, 'unixepoch') AS created_at,
    decision, version, mode, source, reason, rule, score, elapsed, input, rule_value, llm_value,
    agrees, surface, differences AS details, model, detail, tags
FROM eitherway_records;

CREATE UNIQUE INDEX eitherway_standings_by_rule ON eitherway_standings (decision, basis, model, max_disagreement, rule, trust);

INSERT INTO eitherway_version VALUES ('0002_standings');
