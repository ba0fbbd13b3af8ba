-- The calls that were offered for review, and what the reviewing changed.

CREATE TABLE eitherway_offers (
    record_id TEXT NOT NULL PRIMARY KEY,
    decision TEXT NOT NULL,
    turn {float} NOT NULL,
    chance {float} NOT NULL,
    is_random INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    suggestions TEXT NOT NULL,
    reviewer TEXT,
    leased_until {float} NOT NULL
);
CREATE INDEX eitherway_offers_by_decision ON eitherway_offers (decision, turn);

CREATE TABLE eitherway_progress (
    decision TEXT NOT NULL,
    labels INTEGER NOT NULL,
    estimates TEXT NOT NULL,
    PRIMARY KEY (decision, labels)
);

ALTER TABLE eitherway_records ADD COLUMN correction TEXT;
ALTER TABLE eitherway_learners ADD COLUMN taught TEXT;
ALTER TABLE eitherway_deployments ADD COLUMN teacher TEXT;
