CREATE TABLE turns (
    user_id TEXT NOT NULL,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    surface TEXT NOT NULL,
    project TEXT NOT NULL,
    outcome TEXT NOT NULL,
    given TEXT NOT NULL,
    prompt_id TEXT,
    reply_ids TEXT NOT NULL,
    history_key TEXT NOT NULL,
    exchange_key TEXT NOT NULL,
    response_key TEXT NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX turns_by_time ON turns (user_id, created_at);
CREATE INDEX turns_by_conversation ON turns (user_id, conversation_id, created_at);
CREATE INDEX turns_by_history ON turns (user_id, history_key, created_at);
CREATE INDEX turns_by_exchange ON turns (user_id, exchange_key, created_at);
CREATE INDEX turns_by_response ON turns (user_id, response_key, created_at);
