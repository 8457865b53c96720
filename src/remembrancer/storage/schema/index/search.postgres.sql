DROP TABLE IF EXISTS postings;
DROP TABLE IF EXISTS vectors;

CREATE TABLE postings (
    user_id TEXT NOT NULL,
    shelf BIGINT NOT NULL,
    term TEXT NOT NULL,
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
-- A long vector would otherwise be stored apart, and cost a look-up in every scan.
ALTER TABLE vectors ALTER vector SET STORAGE MAIN;
CREATE INDEX vectors_by_shelf ON vectors (user_id, shelf);
