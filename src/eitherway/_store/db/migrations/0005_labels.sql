-- Labels, and what the commands need to know of each decision without its code.

-- No foreign key: a label may arrive before its record does.
CREATE TABLE eitherway_labels (
    decision TEXT NOT NULL,
    record_id TEXT NOT NULL,
    created_at {float} NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (decision, record_id)
) {without_rowid};
CREATE INDEX eitherway_labels_by_record ON eitherway_labels (record_id);

CREATE TABLE eitherway_deployments (
    decision TEXT NOT NULL PRIMARY KEY,
    basis TEXT NOT NULL,
    model TEXT NOT NULL,
    max_disagreement {float} NOT NULL,
    compares_exactly BOOLEAN NOT NULL,
    answer_schema TEXT NOT NULL,
    changed_at {float} NOT NULL
);
