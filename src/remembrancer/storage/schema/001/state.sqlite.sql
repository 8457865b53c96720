CREATE TABLE state (
    -- Passage numbers are row ids of the text index, which all users share, so one counter hands them out.
    counter INTEGER NOT NULL,
    -- Counts erasures whose bytes may still be in the file.
    unscrubbed INTEGER NOT NULL
);
INSERT INTO state VALUES (0, 0);
