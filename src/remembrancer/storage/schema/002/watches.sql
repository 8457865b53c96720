DROP INDEX traces_by_anchor;
ALTER TABLE traces DROP COLUMN anchor;
ALTER TABLE traces RENAME COLUMN claim TO sentence;

CREATE TABLE watches (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    cause_id TEXT NOT NULL,
    searched INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    sentences TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX watches_by_namespace ON watches (user_id, namespace);
CREATE INDEX watches_by_cause ON watches (user_id, cause_id);
CREATE INDEX watches_unsearched ON watches (user_id, created_at) WHERE searched = 0;

CREATE TABLE sparings (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    item_id TEXT NOT NULL,
    cause_id TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX sparings_by_item ON sparings (user_id, item_id);
CREATE INDEX sparings_by_cause ON sparings (user_id, cause_id);

CREATE TABLE exposures (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
