-- Each write leaves a random number here, newest first, so that a lost reply to its COMMIT can be looked into.
ALTER TABLE users ADD COLUMN receipts BIGINT[] NOT NULL DEFAULT '{}';
ALTER TABLE users ADD COLUMN writes BIGINT NOT NULL DEFAULT 0;
