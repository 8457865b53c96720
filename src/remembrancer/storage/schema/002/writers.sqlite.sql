-- A format 1 server checks the format only when it starts. Each of its writes begins by offering a row to `users`,
-- and leaves this column empty, so one that is still running can be stopped here.
ALTER TABLE users ADD COLUMN first_format INTEGER;

CREATE TRIGGER refuse_format_1 BEFORE INSERT ON users WHEN new.first_format IS NULL BEGIN
    SELECT RAISE(ABORT, 'a newer Remembrancer has upgraded it, so nothing was saved. Restart this app to use the new version');
END;
