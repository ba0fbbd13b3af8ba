-- The learners of `learn=`, and their fits.

CREATE TABLE eitherway_learners (
    id TEXT NOT NULL PRIMARY KEY,
    decision TEXT NOT NULL,
    teacher TEXT NOT NULL,
    question TEXT NOT NULL,
    model TEXT NOT NULL,
    max_disagreement {float} NOT NULL,
    since {float} NOT NULL,
    started_at {float} NOT NULL,
    generation BIGINT NOT NULL DEFAULT 0,
    leased_until {float} NOT NULL DEFAULT 0,
    held_by TEXT,
    held_from {float} NOT NULL DEFAULT 0,
    held_until {float} NOT NULL DEFAULT 0,
    drifted_at {float},
    problem TEXT,
    fitted_at {float},
    fit_seconds {float} NOT NULL DEFAULT 0,
    oldest_at {float},
    seen_until {float} NOT NULL DEFAULT 0,
    examples INTEGER NOT NULL DEFAULT 0,
    evidence INTEGER NOT NULL DEFAULT 0,
    threshold {float},
    expected_share {float} NOT NULL DEFAULT 0
);

-- Apart, since SQLite rewrites a whole row to change a part of it.
CREATE TABLE eitherway_fits (learner TEXT NOT NULL PRIMARY KEY, data {bytes} NOT NULL);
