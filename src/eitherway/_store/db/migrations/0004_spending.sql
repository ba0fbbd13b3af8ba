-- Lists of models, roll-outs, pauses, the cache and budgets.

ALTER TABLE eitherway_records ADD COLUMN mode_set_by TEXT;
ALTER TABLE eitherway_records ADD COLUMN models TEXT;

CREATE TABLE eitherway_rollouts (
    decision TEXT NOT NULL PRIMARY KEY,
    mode TEXT NOT NULL,
    share {float} NOT NULL,
    tag TEXT NOT NULL,
    changed_at {float} NOT NULL
);

CREATE TABLE eitherway_pauses (
    decision TEXT NOT NULL,
    tags TEXT NOT NULL,
    PRIMARY KEY (decision, tags)
);

CREATE TABLE eitherway_replies (
    key TEXT NOT NULL PRIMARY KEY,
    created_at {float} NOT NULL,
    expires_at {float} NOT NULL,
    model TEXT NOT NULL,
    text TEXT NOT NULL,
    confidence {float},
    record_id TEXT NOT NULL
);
CREATE INDEX eitherway_replies_by_record ON eitherway_replies (record_id);
CREATE INDEX eitherway_replies_by_expiry ON eitherway_replies (expires_at);

-- When the number goes up, every process empties its cache in memory.
CREATE TABLE eitherway_cache_generation (generation BIGINT NOT NULL PRIMARY KEY);
INSERT INTO eitherway_cache_generation VALUES (0);

-- Each decision's budget as its code last gave it, for the console.
CREATE TABLE eitherway_budgets (
    decision TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    per TEXT NOT NULL,
    usd {float},
    calls BIGINT,
    used_at {float} NOT NULL
);

CREATE TABLE eitherway_spending (
    name TEXT NOT NULL,
    per TEXT NOT NULL,
    start BIGINT NOT NULL,
    usd {float} NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (name, per, start)
);
