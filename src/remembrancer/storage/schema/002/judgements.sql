ALTER TABLE memories ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN type_is_guessed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN topic TEXT;
ALTER TABLE memories ADD COLUMN private DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE memories ADD COLUMN sensitive DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE memories ADD COLUMN need DOUBLE PRECISION NOT NULL DEFAULT 0;
CREATE INDEX memories_unjudged ON memories (user_id, created_at) WHERE judged = 0;

ALTER TABLE messages ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN notable TEXT NOT NULL DEFAULT '[]';
CREATE INDEX messages_unjudged ON messages (user_id, created_at, position) WHERE judged = 0;

-- A new store has no index tables yet.
CREATE TABLE IF NOT EXISTS passages (user_id TEXT, number BIGINT, item_id TEXT, embedded INTEGER, self_mentions INTEGER);
ALTER TABLE passages DROP COLUMN self_mentions;
-- Nothing fills it any more, but a format 1 server that is still running reads it in every recall.
ALTER TABLE passages ADD COLUMN self_mentions INTEGER NOT NULL DEFAULT 0;
