-- Everything in this folder is derived from the text, and can be dropped and built again.

DROP TABLE IF EXISTS shelves;
DROP TABLE IF EXISTS passages;
DROP TABLE IF EXISTS term_counts;

-- A shelf is one kind of item in one namespace. Statistics never cross shelves.
CREATE TABLE shelves (
    user_id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind TEXT NOT NULL,
    number BIGINT NOT NULL,
    passages BIGINT NOT NULL,
    PRIMARY KEY (user_id, namespace, kind)
);

CREATE TABLE passages (
    user_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    shelf BIGINT NOT NULL,
    item_id TEXT NOT NULL,
    thread TEXT,
    -- Counts up from 0 within the thread.
    place BIGINT NOT NULL,
    embedded INTEGER NOT NULL,
    -- The order of embedding: what was saved (2), the person's own lines (1), then replies (0), each newest first.
    urgency INTEGER NOT NULL,
    dated_at BIGINT NOT NULL,
    start BIGINT NOT NULL,
    stop BIGINT NOT NULL,
    speaker TEXT,
    asks INTEGER NOT NULL,
    named_from BIGINT,
    named_to BIGINT,
    terms TEXT NOT NULL,
    PRIMARY KEY (user_id, number)
);
CREATE INDEX passages_by_item ON passages (user_id, item_id, number);
CREATE INDEX passages_by_thread ON passages (user_id, shelf, thread, place) WHERE thread IS NOT NULL;
CREATE INDEX passages_by_date ON passages (user_id, shelf, named_from, named_to, number) WHERE named_from IS NOT NULL;
CREATE INDEX passages_waiting ON passages (user_id, embedded, urgency, dated_at, number) WHERE embedded = 0;

CREATE TABLE term_counts (
    user_id TEXT NOT NULL,
    shelf BIGINT NOT NULL,
    term TEXT NOT NULL,
    passages BIGINT NOT NULL,
    PRIMARY KEY (user_id, shelf, term)
);
