-- Each erasure takes a number from the counter. The store's file and its backups each record the last one that they
-- were cleared of. The new name also stops a format 1 server from clearing backups whose format it does not know.
ALTER TABLE state RENAME COLUMN unscrubbed TO last_erasure;
ALTER TABLE state ADD COLUMN cleared_from_store INTEGER NOT NULL DEFAULT 0;
ALTER TABLE state ADD COLUMN cleared_from_backups INTEGER NOT NULL DEFAULT 0;
UPDATE state SET counter = counter + 1, last_erasure = counter + 1 WHERE last_erasure > 0;

-- Whether the text index holds the terms of passages that were removed in bulk.
ALTER TABLE state ADD COLUMN has_tombstones INTEGER NOT NULL DEFAULT 0;
