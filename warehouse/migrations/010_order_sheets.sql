CREATE TABLE all_order_sheets (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    sheet TEXT NOT NULL
);
