DROP TABLE IF EXISTS postings;
DROP TABLE IF EXISTS vectors;

CREATE TABLE postings (
    user_id TEXT NOT NULL,
    shelf BIGINT NOT NULL,
    term TEXT COLLATE "C" NOT NULL,
    passage BIGINT NOT NULL,
    PRIMARY KEY (user_id, shelf, term, passage)
);

CREATE TABLE vectors (
    user_id TEXT NOT NULL,
    passage BIGINT NOT NULL,
    shelf BIGINT NOT NULL,
    vector halfvec NOT NULL,
    PRIMARY KEY (user_id, passage)
);
CREATE INDEX vectors_by_shelf ON vectors (user_id, shelf);
