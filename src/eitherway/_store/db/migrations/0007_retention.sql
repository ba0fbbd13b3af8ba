-- What automatic pruning goes by, in at most one row: a clock that does not jump, and the last
-- retention that a process was given.

CREATE TABLE eitherway_retention (
    id INTEGER NOT NULL PRIMARY KEY,
    trusted {float} NOT NULL,
    seen {float} NOT NULL,
    gap {float} NOT NULL,
    days {float}
);
