CREATE TABLE notifications (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    kind TEXT NOT NULL,
    channel TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    actions TEXT[] NOT NULL,
    useful_until TIMESTAMPTZ NOT NULL,
    state TEXT NOT NULL,
    parts_sent INTEGER NOT NULL,
    cause TEXT NOT NULL,
    noted_at TIMESTAMPTZ NOT NULL,
    number BIGINT NOT NULL
);
