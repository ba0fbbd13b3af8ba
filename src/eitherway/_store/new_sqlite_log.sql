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
    PRIMARY KEY (id)
);

CREATE INDEX eitherway_records_by_decision ON eitherway_records (decision, created_at);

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

CREATE TABLE eitherway_drops (
    id TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    records BIGINT NOT NULL,
    PRIMARY KEY (id)
);

INSERT INTO eitherway_version VALUES ('0001_log');
