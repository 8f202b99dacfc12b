"""A first ingestion on an empty home, and the next day's, against loopback servers that serve a folder of tables.

    python -m benchmarks.first_run FOLDER [--day 2026-05-14] [--key krx] [--down marcap]

It compares what was stored with the tables served, and counts requests. No live service is contacted.
"""

import argparse
import tempfile
import time
from datetime import date
from pathlib import Path

import pandas as pd
from prefect import flow

from flows.ingest import Ingestion
from flows.server import own_server
from flows.server_client import client_settings
from flows.server_settings import client_variables
from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import TABLES
from tasks.sources.services import SERVICES
from tests.support.providers import Providers, keys
from warehouse.as_of import History

POOL_SIZE = 60
# What the live sources do not carry, or date otherwise.
NOT_COMPARED = {"indices": ["value_krw"], "themes": ["date"], "companies": ["date"]}
NOT_COMPARED |= {"global_prices": ["open", "high", "low", "volume"], "financials": ["filed_on", "basis"]}
NOT_COMPARED |= {"news": ["first_seen_at", "published_at", "publisher", "url"]}


def ingest(home: Home, providers: Providers, sources: list[str], day: date) -> None:
    calendar = Calendar()
    providers.now = in_seoul(day, 16, 5)
    ingestion = Ingestion(home, providers.settings(), keys(*sources), calendar, providers.clock)
    pool = providers.data.where("bars", "date", day).nlargest(POOL_SIZE, "value_krw")
    names = dict(zip(pool["code"], pool["name"], strict=True))
    steps = {
        "market": lambda: ingestion.market(Slot.POST_MARKET, day, day),
        f"{POOL_SIZE} stocks": lambda: ingestion.stocks(Slot.POST_MARKET, day, day, names),
    }
    for name, step in steps.items():
        providers.requests.clear()
        started = time.perf_counter()
        gaps = flow(name="benchmark")(step)()
        seconds, counts = time.perf_counter() - started, providers.counts()
        waits = {source: count / SERVICES[source].per_second for source, count in counts.items()}
        print(f"{day} {name}: {counts.total()} requests, {max(waits.values(), default=0):.0f} s at the rate limits,")
        print(f"  {seconds:.1f} s with no limits, servers included: {dict(counts.most_common())}")
        for gap in gaps:
            print(f"  gap: {gap.text}")


def compare(home: Home, served: dict[str, pd.DataFrame], day: date) -> None:
    view = History(home, Calendar()).as_of(in_seoul(day, 16, 30))
    for name, expected in served.items():
        table, skipped = TABLES[name], NOT_COMPARED.get(name, [])
        stored = view.table(table).to_pandas()
        key = [column for column in table.key if column not in skipped]
        key += ["unit"] if "unit" in expected else []
        paired = stored.merge(expected.drop_duplicates(key), on=key, suffixes=("", "_served"))
        differs = pd.Series(False, paired.index)
        for column in set(expected) - {*key, *skipped}:
            ours, theirs = paired[column], paired[f"{column}_served"]
            if pd.api.types.is_float_dtype(ours) and name == "global_prices":
                same = (ours - theirs).abs() <= 1e-7 * theirs.abs()
            else:
                same = (ours == theirs).fillna(False) | (ours.isna() & theirs.isna())
            differs |= ~same.astype(bool)
        line = f"{name}: {len(stored):,} stored, {len(paired):,} of them served, {differs.sum():,} differ"
        if name == "bars":
            line += f"; {expected['date'].between(stored['date'].min(), day).sum():,} served over those days"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--day", type=date.fromisoformat, default=date(2026, 5, 14))
    parser.add_argument("--key", action="append", default=[], choices=["dart", "krx", "kis", "fred"])
    parser.add_argument("--down", action="append", default=[], choices=list(SERVICES))
    options = parser.parse_args()
    served = {path.stem: pd.read_parquet(path) for path in sorted(options.folder.glob("*.parquet"))}
    with tempfile.TemporaryDirectory() as folder, Providers(served, in_seoul(options.day)) as providers:
        home = Home(Path(folder))
        providers.faults = dict.fromkeys(options.down, "html")
        with own_server(home) as server, client_settings(client_variables(home, server.url), isolated=True):
            server.wait()
            ingest(home, providers, options.key, options.day)
            compare(home, served, options.day)
            ingest(home, providers, options.key, Calendar().shift(options.day, 1))


if __name__ == "__main__":
    main()
