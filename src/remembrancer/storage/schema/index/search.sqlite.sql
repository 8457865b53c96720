DROP TABLE IF EXISTS posting_counts;
DROP TABLE IF EXISTS postings;
DROP TABLE IF EXISTS vectors;

CREATE VIRTUAL TABLE postings USING fts5 (tokens, content = '', tokenize = 'ascii', detail = none, columnsize = 0);
INSERT INTO postings (postings, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE posting_counts USING fts5vocab (postings, row);

CREATE TABLE vectors (
    -- Rises with every vector written, so a process can read just what it has not seen.
    stamp INTEGER PRIMARY KEY,
    user_id TEXT NOT NULL,
    shelf INTEGER NOT NULL,
    passage INTEGER NOT NULL,
    vector BLOB NOT NULL
);
CREATE UNIQUE INDEX vectors_by_passage ON vectors (user_id, passage);
CREATE INDEX vectors_by_shelf ON vectors (user_id, shelf);
