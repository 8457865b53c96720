CREATE INDEX memories_by_need ON memories (user_id, namespace, topic, need, about_at)
WHERE status = 'active' AND (project = '' OR sensitive >= 0.5);
CREATE INDEX memories_leading ON memories (user_id, namespace, status, project, topic, need) WHERE need > 0;
CREATE INDEX memories_ahead ON memories (user_id, namespace, status, project, about_at)
WHERE occurred_at > created_at OR (occurred_on IS NOT NULL AND memory_type = 'prospective');
CREATE INDEX memories_boundaries ON memories (user_id, namespace, status, type, about_at) WHERE type = 'boundary';

CREATE TABLE namings (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    name TEXT NOT NULL,
    entity TEXT NOT NULL,
    short TEXT NOT NULL,
    role TEXT NOT NULL,
    owner TEXT NOT NULL,
    basis TEXT NOT NULL,
    memory_at BIGINT NOT NULL,
    unlinked TEXT NOT NULL,
    wording TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX namings_by_memory ON namings (user_id, memory_id);
CREATE INDEX namings_by_short ON namings (user_id, short, role, wording);
CREATE INDEX namings_by_form ON namings (user_id, short, name, basis);
CREATE INDEX namings_by_role ON namings (user_id, role, short, wording);
CREATE INDEX namings_by_wording ON namings (user_id, wording, memory_at, memory_id);
CREATE INDEX namings_unlinked ON namings (user_id, entity) WHERE unlinked <> '[]';

CREATE TABLE occasions (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    first_day TEXT NOT NULL,
    last_day TEXT NOT NULL,
    is_sure INTEGER NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX occasions_by_memory ON occasions (user_id, memory_id);
CREATE INDEX occasions_by_day ON occasions (user_id, last_day);
