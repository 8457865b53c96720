CREATE TABLE mentions (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    entity TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX mentions_by_memory ON mentions (user_id, memory_id, entity);
CREATE INDEX mentions_by_entity ON mentions (user_id, entity, memory_id);

CREATE TABLE relations (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX relations_by_memory ON relations (user_id, memory_id);
CREATE INDEX relations_by_subject ON relations (user_id, subject);
CREATE INDEX relations_by_object ON relations (user_id, object);

CREATE TABLE links (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    other_id TEXT NOT NULL,
    strength BIGINT NOT NULL,
    queries TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE,
    FOREIGN KEY (user_id, other_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX links_by_memory ON links (user_id, memory_id);
CREATE INDEX links_by_other ON links (user_id, other_id);
