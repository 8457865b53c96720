-- A further dimension of `tallies`: 'about', the day that a memory is about. An import saves years of them in a day.
INSERT INTO tallies
SELECT user_id, namespace, status, 'about', (about_at / 86400000000)::text, count(*) FROM memories WHERE hidden = 0
GROUP BY 1, 2, 3, 5;

CREATE OR REPLACE FUNCTION tally_step() RETURNS trigger LANGUAGE plpgsql AS $$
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
            ('about', (m.about_at / 86400000000)::text),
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
