-- Times are microseconds since 1970, flags are 0 or 1, and lists and objects are JSON text.

CREATE TABLE users (
    user_id TEXT NOT NULL PRIMARY KEY,
    timezone TEXT,
    embedding_model TEXT,
    embedding_probe TEXT,
    vector_epoch TEXT,
    counter BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE leases (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, id)
);

CREATE TABLE memories (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    status TEXT NOT NULL,
    status_at BIGINT,
    hidden INTEGER NOT NULL,
    digested INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    used_at BIGINT NOT NULL,
    about_at BIGINT NOT NULL,
    occurred_at BIGINT,
    restated_at BIGINT,
    valid_until BIGINT,
    last_recalled_at BIGINT,
    recall_count BIGINT NOT NULL,
    type TEXT NOT NULL,
    memory_type TEXT NOT NULL,
    domain TEXT,
    importance DOUBLE PRECISION NOT NULL,
    confidence DOUBLE PRECISION NOT NULL,
    project TEXT NOT NULL,
    scope TEXT NOT NULL,
    language TEXT NOT NULL,
    derived INTEGER NOT NULL,
    sweepable INTEGER NOT NULL,
    forgotten INTEGER NOT NULL,
    pin_priority BIGINT,
    pin_label TEXT NOT NULL,
    supersedes_id TEXT,
    superseded_by_id TEXT,
    words_digest TEXT NOT NULL,
    origin TEXT,
    fact_key TEXT,
    source TEXT,
    authored_by TEXT,
    labels TEXT NOT NULL,
    tags TEXT NOT NULL,
    entities TEXT NOT NULL,
    source_message_ids TEXT NOT NULL,
    response_tendency TEXT,
    reason TEXT,
    metadata TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX memories_by_time ON memories (user_id, namespace, status, about_at, id);
CREATE INDEX memories_by_importance ON memories (user_id, namespace, status, importance, updated_at, id);
CREATE INDEX memories_by_words ON memories (user_id, words_digest);
CREATE INDEX memories_by_fact ON memories (user_id, fact_key) WHERE fact_key IS NOT NULL;
CREATE INDEX memories_by_origin ON memories (user_id, origin) WHERE origin IS NOT NULL;
CREATE INDEX memories_by_successor ON memories (user_id, superseded_by_id) WHERE superseded_by_id IS NOT NULL;
CREATE INDEX memories_pinned ON memories (user_id, namespace, status, pin_priority) WHERE pin_priority IS NOT NULL;
CREATE INDEX memories_saved ON memories (user_id, namespace, created_at) WHERE derived = 0;
CREATE INDEX memories_undigested ON memories (user_id, namespace, created_at) WHERE digested = 0;
CREATE INDEX memories_learned ON memories (user_id, used_at) WHERE derived = 1 AND status = 'active';
CREATE INDEX memories_trashed ON memories (user_id, status_at) WHERE status = 'trashed';

CREATE TABLE revisions (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    replaced_at BIGINT NOT NULL,
    namespace TEXT NOT NULL,
    type TEXT NOT NULL,
    importance DOUBLE PRECISION NOT NULL,
    occurred_at BIGINT,
    project TEXT NOT NULL,
    tags TEXT NOT NULL,
    entities TEXT NOT NULL,
    metadata TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, memory_id) REFERENCES memories (user_id, id) ON DELETE CASCADE
);
CREATE INDEX revisions_by_memory ON revisions (user_id, memory_id);
CREATE INDEX revisions_by_time ON revisions (user_id, replaced_at);

CREATE TABLE moments (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    status TEXT NOT NULL,
    status_at BIGINT,
    hidden INTEGER NOT NULL,
    digested INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    about_at BIGINT NOT NULL,
    origin TEXT,
    context_message_ids TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX moments_by_time ON moments (user_id, namespace, created_at);
CREATE INDEX moments_undigested ON moments (user_id, namespace, created_at) WHERE digested = 0;

CREATE TABLE messages (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    status TEXT NOT NULL,
    status_at BIGINT,
    hidden INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    about_at BIGINT NOT NULL,
    logged_at BIGINT NOT NULL,
    dated INTEGER NOT NULL,
    digested INTEGER NOT NULL,
    conversation_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    role TEXT NOT NULL,
    name TEXT,
    project TEXT NOT NULL,
    line_digest TEXT NOT NULL,
    origin TEXT,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX messages_by_conversation ON messages (user_id, namespace, conversation_id, position);
CREATE INDEX messages_by_time ON messages (user_id, namespace, created_at);
CREATE INDEX messages_opening ON messages (user_id, namespace, line_digest) WHERE position = 0;
CREATE INDEX messages_undigested ON messages (user_id, namespace, created_at) WHERE digested = 0;
CREATE INDEX messages_hidden ON messages (user_id, created_at) WHERE hidden = 1;
CREATE INDEX messages_trashed ON messages (user_id, status_at) WHERE status = 'trashed';

CREATE TABLE words (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    status TEXT NOT NULL,
    status_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    origin TEXT,
    term TEXT NOT NULL,
    aliases TEXT NOT NULL,
    examples TEXT NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE UNIQUE INDEX words_by_term ON words (user_id, namespace, term);

CREATE TABLE pages (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE UNIQUE INDEX pages_by_name ON pages (user_id, namespace, name);

CREATE TABLE aliases (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    item_id TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX aliases_by_item ON aliases (user_id, item_id);

CREATE TABLE erasures (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    erased_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, id)
);
