-- The time zone in which the user's days were last worked out. '' marks a user whose records still have to be
-- brought to this format, which takes rules that SQL cannot state.
ALTER TABLE users ADD COLUMN days_zone TEXT;
UPDATE users SET days_zone = '';

ALTER TABLE memories ADD COLUMN occurred_on TEXT;
ALTER TABLE memories ADD COLUMN replaced_how TEXT;
CREATE INDEX memories_forgotten ON memories (user_id, namespace) WHERE forgotten = 1;

ALTER TABLE moments ADD COLUMN forgotten INTEGER NOT NULL DEFAULT 0;
UPDATE moments SET forgotten = 1 WHERE status <> 'active';
CREATE INDEX moments_forgotten ON moments (user_id, namespace) WHERE forgotten = 1;

-- A reply that was asked for again is archived too, but left no fingerprint.
ALTER TABLE messages ADD COLUMN forgotten INTEGER NOT NULL DEFAULT 0;
UPDATE messages SET forgotten = 1
WHERE status <> 'active'
  AND EXISTS (SELECT 1 FROM traces t WHERE t.user_id = messages.user_id AND t.cause_id = messages.id);
CREATE INDEX messages_forgotten ON messages (user_id, namespace) WHERE forgotten = 1;
DELETE FROM traces;

ALTER TABLE pages ADD COLUMN status TEXT NOT NULL DEFAULT 'active';
ALTER TABLE pages ADD COLUMN status_at BIGINT;
ALTER TABLE pages ADD COLUMN origin TEXT;
DROP INDEX pages_by_name;
CREATE INDEX pages_by_namespace ON pages (user_id, namespace);
CREATE UNIQUE INDEX pages_by_name ON pages (user_id, namespace, name) WHERE status = 'active';

ALTER TABLE citations ADD COLUMN spans TEXT NOT NULL DEFAULT '[]';
ALTER TABLE erasures ADD COLUMN by_retention INTEGER NOT NULL DEFAULT 0;

CREATE TABLE earlier_texts (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    item_id TEXT NOT NULL,
    replaced_at BIGINT NOT NULL,
    details TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX earlier_texts_by_item ON earlier_texts (user_id, item_id);

CREATE TABLE recent_erasures (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    conversation_id TEXT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, id)
);
