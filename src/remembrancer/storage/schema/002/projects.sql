CREATE TABLE checkouts (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    folder TEXT NOT NULL,
    repository TEXT NOT NULL,
    remote TEXT NOT NULL,
    first_commit TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);

-- Finds a project's last session.
CREATE INDEX messages_by_project ON messages (user_id, project, created_at) WHERE project <> '';
