CREATE TABLE diary (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    span TEXT NOT NULL,
    label TEXT NOT NULL,
    hidden INTEGER NOT NULL,
    updated_at BIGINT NOT NULL,
    source_days BIGINT NOT NULL,
    title TEXT NOT NULL,
    summary TEXT NOT NULL,
    source_message_ids TEXT NOT NULL,
    language TEXT NOT NULL,
    basis TEXT NOT NULL,
    outlived INTEGER NOT NULL,
    highlight TEXT NOT NULL,
    quotes TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE UNIQUE INDEX diary_by_label ON diary (user_id, namespace, label);

CREATE TABLE runs (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespaces TEXT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    undone_at BIGINT,
    report TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX runs_by_time ON runs (user_id, started_at);

CREATE TABLE changes (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    item_table TEXT NOT NULL,
    item_id TEXT NOT NULL,
    owner_id TEXT NOT NULL,
    outcome TEXT,
    earlier TEXT,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX changes_by_run ON changes (user_id, run_id, owner_id);
CREATE INDEX changes_by_item ON changes (user_id, item_id);
CREATE INDEX changes_by_owner ON changes (user_id, owner_id);
