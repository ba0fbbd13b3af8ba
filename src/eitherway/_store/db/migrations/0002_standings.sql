-- Each rule's standing and its changes, and the basis that a record is evidence for.

ALTER TABLE eitherway_records ADD COLUMN basis TEXT;

CREATE TABLE eitherway_standings (
    id {serial} NOT NULL PRIMARY KEY,
    decision TEXT NOT NULL,
    basis TEXT NOT NULL,
    model TEXT NOT NULL,
    max_disagreement {float} NOT NULL,
    rule TEXT NOT NULL,
    trust TEXT NOT NULL,
    skips BOOLEAN NOT NULL,
    tallies TEXT NOT NULL,
    updated_at {float} NOT NULL
);
CREATE UNIQUE INDEX eitherway_standings_by_rule ON eitherway_standings (decision, basis, model, max_disagreement, rule, trust);

CREATE TABLE eitherway_standing_changes (
    id {serial} NOT NULL PRIMARY KEY,
    standing_id INTEGER NOT NULL,
    created_at {float} NOT NULL,
    skips BOOLEAN NOT NULL,
    compared BIGINT NOT NULL,
    differed BIGINT NOT NULL
);
