CREATE TABLE proposals (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    other_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    decided_at BIGINT,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE,
    FOREIGN KEY (user_id, other_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX proposals_by_memory ON proposals (user_id, memory_id);
CREATE INDEX proposals_by_other ON proposals (user_id, other_id);

CREATE TABLE citations (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    message_id TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX citations_by_memory ON citations (user_id, memory_id);
CREATE INDEX citations_by_message ON citations (user_id, message_id);

CREATE TABLE hidings (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    item_id TEXT NOT NULL,
    cause_id TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX hidings_by_item ON hidings (user_id, item_id);
CREATE INDEX hidings_by_cause ON hidings (user_id, cause_id);

CREATE TABLE traces (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    cause_id TEXT NOT NULL,
    anchor TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    claim TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX traces_by_anchor ON traces (user_id, namespace, anchor);
CREATE INDEX traces_by_cause ON traces (user_id, cause_id);
