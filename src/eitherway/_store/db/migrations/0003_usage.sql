-- How sure the model was, and its tokens where the totals are not enough to price them.

ALTER TABLE eitherway_records ADD COLUMN confidence {float};
ALTER TABLE eitherway_records ADD COLUMN usage_by_model TEXT;
