CREATE TABLE arena_seasons (
    date DATE NOT NULL,
    name TEXT PRIMARY KEY,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    assets TEXT NOT NULL
);

CREATE TABLE arena_participants (
    date DATE NOT NULL,
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    joined_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE private_arena_keys (
    key_hash TEXT PRIMARY KEY,
    participant TEXT NOT NULL,
    issued_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE arena_positions (
    date DATE NOT NULL,
    season TEXT NOT NULL,
    asset TEXT NOT NULL,
    participant TEXT NOT NULL,
    position DOUBLE NOT NULL CHECK (position BETWEEN -1 AND 1),
    requested DOUBLE NOT NULL,
    submitted_at TIMESTAMPTZ NOT NULL
);
