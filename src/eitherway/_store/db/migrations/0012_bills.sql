-- Rates for cached tokens, and the models that hooks with their own client have reported.

ALTER TABLE eitherway_prices ADD COLUMN cache_read_price {float};
ALTER TABLE eitherway_prices ADD COLUMN cache_write_price {float};

CREATE TABLE eitherway_hook_models (
    decision TEXT NOT NULL PRIMARY KEY,
    first_model TEXT NOT NULL,
    latest_model TEXT NOT NULL
);
