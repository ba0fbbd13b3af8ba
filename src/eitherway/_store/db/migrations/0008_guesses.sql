-- What a learner needs to know of a call, and a learner for each partition and setting.

ALTER TABLE eitherway_records ADD COLUMN ruling TEXT;
ALTER TABLE eitherway_records ADD COLUMN partition_key TEXT;
ALTER TABLE eitherway_records ADD COLUMN setting TEXT;
ALTER TABLE eitherway_records ADD COLUMN unguessed TEXT;
ALTER TABLE eitherway_records ADD COLUMN filled TEXT;

CREATE INDEX eitherway_records_by_partition ON eitherway_records (decision, partition_key, id)
    WHERE partition_key IS NOT NULL;
CREATE INDEX eitherway_records_unguessed ON eitherway_records (decision, id, unguessed)
    WHERE unguessed IS NOT NULL;

ALTER TABLE eitherway_learners ADD COLUMN partition_key TEXT NOT NULL DEFAULT '';
ALTER TABLE eitherway_learners ADD COLUMN setting TEXT;
CREATE INDEX eitherway_learners_by_partition ON eitherway_learners (decision, partition_key);

ALTER TABLE eitherway_fits ADD COLUMN answers TEXT;
