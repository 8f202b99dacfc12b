CREATE TABLE all_runs (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    live BOOLEAN NOT NULL,
    book TEXT NOT NULL,
    hindsight BOOLEAN NOT NULL,
    analyst TEXT NOT NULL,
    cutoff TIMESTAMPTZ NOT NULL,
    batch BIGINT NOT NULL,
    published_at TIMESTAMPTZ NOT NULL,
    rules TEXT NOT NULL,
    rules_hash TEXT NOT NULL,
    digest TEXT NOT NULL,
    started_from TEXT NOT NULL,
    ended_with TEXT NOT NULL,
    gaps TEXT[] NOT NULL,
    actions TEXT[] NOT NULL,
    inputs TEXT NOT NULL,
    tracking TEXT NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (date, slot, revision)
);

CREATE TABLE all_units (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    needs TEXT[] NOT NULL,
    status TEXT NOT NULL,
    author TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    failures TEXT[] NOT NULL,
    answer TEXT
);

CREATE TABLE all_agent_results (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    code TEXT NOT NULL,
    domain TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score INTEGER NOT NULL,
    confidence DOUBLE NOT NULL,
    author TEXT NOT NULL,
    rule_verdict TEXT NOT NULL,
    rule_score INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    failures TEXT[] NOT NULL,
    result TEXT NOT NULL
);

CREATE TABLE all_verdicts (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    code TEXT NOT NULL,
    name TEXT NOT NULL,
    verdict TEXT NOT NULL,
    size TEXT,
    weighted_score DOUBLE NOT NULL,
    theme TEXT,
    roles TEXT[] NOT NULL,
    close BIGINT,
    sl BIGINT,
    tp BIGINT,
    rr_ratio DOUBLE,
    buy_limit BIGINT,
    shares BIGINT,
    fired TEXT[] NOT NULL,
    reasons TEXT NOT NULL,
    conditions TEXT NOT NULL,
    rules_hash TEXT NOT NULL
);

CREATE TABLE all_limit_ups (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    code TEXT NOT NULL,
    name TEXT NOT NULL,
    theme TEXT,
    close BIGINT NOT NULL,
    return_pct DOUBLE NOT NULL,
    value_krw BIGINT NOT NULL,
    axes TEXT NOT NULL,
    grade TEXT NOT NULL,
    provisional BOOLEAN NOT NULL
);

CREATE TABLE all_themes (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    theme TEXT NOT NULL,
    comp DOUBLE NOT NULL,
    grade TEXT,
    lifecycle TEXT,
    share_pct DOUBLE NOT NULL,
    accel DOUBLE NOT NULL,
    rs DOUBLE NOT NULL,
    return_pct DOUBLE,
    r20_pct DOUBLE,
    rrg_ratio DOUBLE,
    rrg_momentum DOUBLE,
    leader_code TEXT,
    leader_name TEXT
);

CREATE TABLE all_predictions (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    target_day DATE NOT NULL,
    theme TEXT NOT NULL,
    codes TEXT[] NOT NULL,
    direction TEXT NOT NULL,
    reason TEXT NOT NULL,
    trigger TEXT NOT NULL,
    void_if TEXT NOT NULL
);

CREATE TABLE all_grades (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    theme TEXT NOT NULL,
    direction TEXT NOT NULL,
    prediction_live BOOLEAN NOT NULL,
    result TEXT NOT NULL,
    excess_pct DOUBLE,
    gap_pct DOUBLE
);

CREATE TABLE all_events (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER NOT NULL,
    kind TEXT NOT NULL,
    code TEXT NOT NULL,
    name TEXT NOT NULL,
    day DATE NOT NULL,
    reason TEXT NOT NULL,
    price BIGINT,
    shares BIGINT,
    cash_krw BIGINT NOT NULL,
    rule TEXT,
    entered_on DATE,
    return_pct DOUBLE,
    trade_return_pct DOUBLE
);

CREATE TABLE llm_calls (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    revision INTEGER,
    job TEXT NOT NULL,
    code TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    model TEXT NOT NULL,
    prompt TEXT NOT NULL,
    answer TEXT,
    passed BOOLEAN NOT NULL,
    failures TEXT[] NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE,
    seconds DOUBLE NOT NULL,
    started_at TIMESTAMPTZ
);

CREATE TABLE failures (
    date DATE NOT NULL,
    slot TEXT NOT NULL,
    failed_at TIMESTAMPTZ NOT NULL,
    error TEXT NOT NULL
);
