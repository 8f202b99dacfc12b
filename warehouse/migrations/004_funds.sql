CREATE TABLE fund_days (
    date DATE NOT NULL,
    fund TEXT NOT NULL,
    model TEXT NOT NULL,
    live BOOLEAN NOT NULL,
    failed BOOLEAN NOT NULL,
    value DOUBLE NOT NULL,
    cash DOUBLE NOT NULL CHECK (cash >= 0),
    terms TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (fund, date)
);

CREATE TABLE fund_trades (
    date DATE NOT NULL,
    fund TEXT NOT NULL,
    asset TEXT NOT NULL,
    quantity DOUBLE NOT NULL,
    price DOUBLE NOT NULL,
    fee DOUBLE NOT NULL,
    kind TEXT NOT NULL
);

CREATE TABLE fund_decisions (
    date DATE NOT NULL,
    fund TEXT NOT NULL,
    number INTEGER NOT NULL,
    agent TEXT NOT NULL,
    asset TEXT NOT NULL,
    author TEXT NOT NULL,
    inputs TEXT NOT NULL,
    answer TEXT NOT NULL,
    explanation TEXT NOT NULL,
    failures TEXT[] NOT NULL
);
