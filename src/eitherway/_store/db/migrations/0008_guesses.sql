-- The rule's own ruling, for a call that the learner answered.

ALTER TABLE eitherway_records ADD COLUMN ruling TEXT;
