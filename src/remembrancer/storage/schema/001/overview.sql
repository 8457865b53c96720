-- How many visible memories share a value, so that an overview costs the same at any size. Triggers keep it exact.
CREATE TABLE tallies (
    user_id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    status TEXT NOT NULL,
    -- type, project, day (of saving, counted from 1970 in UTC) or recalls (0, 1, 3 or 10, and up to the next)
    dimension TEXT NOT NULL,
    value TEXT NOT NULL,
    memories BIGINT NOT NULL,
    PRIMARY KEY (user_id, namespace, status, dimension, value)
);
CREATE INDEX tallies_emptied ON tallies (user_id, memories) WHERE memories = 0;

CREATE INDEX memories_by_type ON memories (user_id, namespace, status, type, about_at, id);
CREATE INDEX memories_by_project ON memories (user_id, namespace, status, project, about_at, id);
