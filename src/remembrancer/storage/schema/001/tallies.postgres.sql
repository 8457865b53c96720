-- Counts a statement's rows in (step 1) or out (step -1). Once a statement, since updating one tally for each row
-- of a large delete would take quadratic time.
CREATE FUNCTION tally_step() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    step bigint := TG_ARGV[0];
    who text;
BEGIN
    FOR who IN SELECT DISTINCT user_id FROM touched LOOP
        INSERT INTO tallies AS t
        SELECT who, m.namespace, m.status, d.dimension, d.value, step * count(*)
        FROM touched m, LATERAL (VALUES
            ('type', m.type),
            ('project', m.project),
            ('day', (m.created_at / 86400000000)::text),
            ('recalls', CASE WHEN m.recall_count >= 10 THEN '10' WHEN m.recall_count >= 3 THEN '3'
                WHEN m.recall_count >= 1 THEN '1' ELSE '0' END)
        ) AS d (dimension, value)
        WHERE m.user_id = who AND m.hidden = 0
        GROUP BY 2, 3, 4, 5
        ON CONFLICT (user_id, namespace, status, dimension, value)
        DO UPDATE SET memories = t.memories + excluded.memories;
        IF step < 0 THEN
            DELETE FROM tallies WHERE user_id = who AND memories = 0;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE TRIGGER tally_insert AFTER INSERT ON memories REFERENCING NEW TABLE AS touched
    FOR EACH STATEMENT EXECUTE FUNCTION tally_step('1');
CREATE TRIGGER tally_delete AFTER DELETE ON memories REFERENCING OLD TABLE AS touched
    FOR EACH STATEMENT EXECUTE FUNCTION tally_step('-1');
CREATE TRIGGER tally_update_in AFTER UPDATE ON memories REFERENCING NEW TABLE AS touched
    FOR EACH STATEMENT EXECUTE FUNCTION tally_step('1');
CREATE TRIGGER tally_update_out AFTER UPDATE ON memories REFERENCING OLD TABLE AS touched
    FOR EACH STATEMENT EXECUTE FUNCTION tally_step('-1');
