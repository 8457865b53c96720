-- A further dimension of `tallies`: 'about', the day that a memory is about. An import saves years of them in a day.
INSERT INTO tallies
SELECT user_id, namespace, status, 'about', about_at / 86400000000, count(*) FROM memories WHERE hidden = 0
GROUP BY 1, 2, 3, 5;

CREATE VIEW age_steps (user_id, namespace, status, hidden, about_at, step)
AS SELECT NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER age_step INSTEAD OF INSERT ON age_steps WHEN new.hidden = 0 BEGIN
    INSERT INTO tallies VALUES (new.user_id, new.namespace, new.status, 'about', new.about_at / 86400000000, new.step)
    ON CONFLICT DO UPDATE SET memories = memories + excluded.memories;
    DELETE FROM tallies WHERE new.step < 0 AND user_id = new.user_id AND memories = 0;
END;

CREATE TRIGGER age_insert AFTER INSERT ON memories BEGIN
    INSERT INTO age_steps VALUES (new.user_id, new.namespace, new.status, new.hidden, new.about_at, 1);
END;

CREATE TRIGGER age_delete AFTER DELETE ON memories BEGIN
    INSERT INTO age_steps VALUES (old.user_id, old.namespace, old.status, old.hidden, old.about_at, -1);
END;

CREATE TRIGGER age_update AFTER UPDATE OF namespace, status, hidden, about_at ON memories BEGIN
    INSERT INTO age_steps VALUES (new.user_id, new.namespace, new.status, new.hidden, new.about_at, 1);
    INSERT INTO age_steps VALUES (old.user_id, old.namespace, old.status, old.hidden, old.about_at, -1);
END;
