-- '' marks a user whose learned memories are still to be judged again. While that goes on, it is the run's id.
ALTER TABLE users ADD COLUMN relearning TEXT;
UPDATE users SET relearning = ''
WHERE EXISTS (SELECT 1 FROM memories m WHERE m.user_id = users.user_id AND m.derived = 1 AND m.status = 'active');

CREATE INDEX diary_unjudged ON diary (user_id, namespace) WHERE basis = 'unjudged';
