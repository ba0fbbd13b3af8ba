-- Past answers that were brought in from files. They teach a learner, and are not calls.

CREATE TABLE eitherway_imports (
    id TEXT NOT NULL PRIMARY KEY,
    decision TEXT NOT NULL,
    partition_key TEXT NOT NULL,
    file TEXT NOT NULL,
    created_at {float} NOT NULL,
    basis TEXT NOT NULL,
    input TEXT NOT NULL,
    rule_value TEXT,
    answer TEXT,
    label TEXT,
    tags TEXT
);
CREATE INDEX eitherway_imports_by_partition ON eitherway_imports (decision, partition_key, id);
CREATE INDEX eitherway_imports_by_age ON eitherway_imports (created_at);

-- It changes with every change to a decision's imports, so that learners need not count them.
CREATE TABLE eitherway_imported (decision TEXT NOT NULL PRIMARY KEY, version TEXT NOT NULL);
