CREATE TABLE fetches (
    date DATE NOT NULL,
    fetched_at TIMESTAMPTZ NOT NULL,
    source TEXT NOT NULL,
    table_name TEXT NOT NULL,
    subject TEXT NOT NULL,
    ok BOOLEAN NOT NULL,
    row_count BIGINT NOT NULL,
    cause TEXT NOT NULL
);
