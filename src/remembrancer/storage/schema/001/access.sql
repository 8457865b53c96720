CREATE TABLE credentials (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    secret_hash TEXT NOT NULL,
    parent_id TEXT,
    name TEXT NOT NULL,
    namespaces TEXT,
    read_only INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    used_at BIGINT,
    details TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE UNIQUE INDEX credentials_by_secret ON credentials (user_id, secret_hash);
CREATE INDEX credentials_by_expiry ON credentials (user_id, expires_at);

CREATE TABLE oauth_clients (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    approved INTEGER NOT NULL,
    registration TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);

CREATE TABLE failed_sign_ins (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    failures BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, id)
);
