ALTER TABLE passages ADD COLUMN urgency INTEGER NOT NULL DEFAULT 2;
ALTER TABLE passages ADD COLUMN dated_at BIGINT NOT NULL DEFAULT 0;
DROP INDEX IF EXISTS passages_waiting;
UPDATE passages SET
    urgency = coalesce((
        SELECT CASE WHEN i.role = 'user' THEN 1 ELSE 0 END FROM messages i
        WHERE i.user_id = passages.user_id AND i.id = passages.item_id
    ), 2),
    dated_at = coalesce(
        (SELECT about_at FROM messages i WHERE i.user_id = passages.user_id AND i.id = passages.item_id),
        (SELECT about_at FROM memories i WHERE i.user_id = passages.user_id AND i.id = passages.item_id),
        (SELECT about_at FROM moments i WHERE i.user_id = passages.user_id AND i.id = passages.item_id),
        0
    );
CREATE INDEX passages_waiting ON passages (user_id, embedded, urgency, dated_at, number) WHERE embedded = 0;
