CREATE TABLE arena_removals (
    date DATE NOT NULL,
    season TEXT PRIMARY KEY
);
