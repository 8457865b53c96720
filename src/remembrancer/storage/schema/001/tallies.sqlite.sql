-- Inserting a row into this view counts one memory in (step 1) or out (step -1).
CREATE VIEW tally_steps (user_id, namespace, status, hidden, type, project, created_at, recall_count, step)
AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER tally_step INSTEAD OF INSERT ON tally_steps WHEN new.hidden = 0 BEGIN
    INSERT INTO tallies VALUES
        (new.user_id, new.namespace, new.status, 'type', new.type, new.step),
        (new.user_id, new.namespace, new.status, 'project', new.project, new.step),
        (new.user_id, new.namespace, new.status, 'day', new.created_at / 86400000000, new.step),
        (new.user_id, new.namespace, new.status, 'recalls', CASE WHEN new.recall_count >= 10 THEN '10' WHEN new.recall_count >= 3 THEN '3'
            WHEN new.recall_count >= 1 THEN '1' ELSE '0' END, new.step)
    ON CONFLICT DO UPDATE SET memories = memories + excluded.memories;
    DELETE FROM tallies WHERE new.step < 0 AND user_id = new.user_id AND memories = 0;
END;

CREATE TRIGGER tally_insert AFTER INSERT ON memories BEGIN
    INSERT INTO tally_steps VALUES (new.user_id, new.namespace, new.status, new.hidden,
        new.type, new.project, new.created_at, new.recall_count, 1);
END;

CREATE TRIGGER tally_delete AFTER DELETE ON memories BEGIN
    INSERT INTO tally_steps VALUES (old.user_id, old.namespace, old.status, old.hidden,
        old.type, old.project, old.created_at, old.recall_count, -1);
END;

CREATE TRIGGER tally_update AFTER UPDATE OF namespace, status, hidden, type, project, created_at, recall_count ON memories BEGIN
    INSERT INTO tally_steps VALUES (new.user_id, new.namespace, new.status, new.hidden,
        new.type, new.project, new.created_at, new.recall_count, 1);
    INSERT INTO tally_steps VALUES (old.user_id, old.namespace, old.status, old.hidden,
        old.type, old.project, old.created_at, old.recall_count, -1);
END;
