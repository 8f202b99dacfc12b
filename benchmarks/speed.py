"""The speed goals, in one run: python -m benchmarks.speed MARKET_FOLDER TEXTS_FOLDER [PART...]

The folders hold the whole market and its texts in the import format, through 2026-05-29. The goals that need other
data have benchmarks of their own: growth, study, and model_calls for tokens. The part `pages` runs only if named.
"""

import json
import shutil
import sys
from datetime import date
from pathlib import Path

from benchmarks import web_pages
from benchmarks.harness import Bench, Timed, bench, middle
from benchmarks.model_calls import day_with_a_model
from benchmarks.peer import trading_agents
from schemas.calendar import Calendar
from schemas.home import Home
from schemas.slots import Slot

LAST_DAY = date(2026, 5, 29)
YEAR_DAYS = 250
EVE, *DAYS = "2026-05-12", "2026-05-13", "2026-05-14", "2026-05-15"
HELD = ("005930", "000660", "035420", "005380", "068270", "196170", "034020", "012450", "105560", "247540")
WATCHED = ("009150", "042700", "066570")
BOUGHT_ON = "2026-05-08"


def with_a_book(run: Bench, home: Path) -> None:
    closes = f"SELECT code, close FROM bars WHERE date = '{BOUGHT_ON}' AND code IN {HELD} ORDER BY code"
    held = json.loads(run.sihwang(home, "sql --json", closes).output)
    lines = "".join(f"{each['code']},10,{each['close']},{BOUGHT_ON}\n" for each in held)
    (home / "holdings.csv").write_text(f"code,quantity,cost,bought_on\n{lines}", encoding="utf-8")
    run.sihwang(home, "watchlist add", *WATCHED)


def pool_of(slot: Timed) -> int:
    return sum(json.loads(slot.output)["verdicts"].values())


def slots(run: Bench, imported: Path) -> None:
    home = run.copy(imported, "slots")
    run.row_in_t("A home's first slot, with nothing cached", run.sihwang(home, f"run evening --date {EVE}"), None)
    timed = [[run.sihwang(home, f"run {slot} --date {day} --json") for slot in Slot] for day in DAYS]
    for slot, runs in zip(Slot, zip(*timed, strict=True), strict=True):
        typical = middle(list(runs))
        run.row_in_t(f"{slot}, server running, a pool of {pool_of(typical)}", typical, 2)
    reruns = [run.sihwang(home, f"rerun post-market --date {day} --unit 3") for day in DAYS]
    run.row_in_t("Re-run of one unit", middle(reruns), 2)
    # The first also makes Prefect's database.
    later = Calendar().days(date(2026, 5, 18), date(2026, 5, 21))
    alone = [run.sihwang(home, f"run post-market --date {day}", server=False) for day in later]
    run.row_in_t("post-market, no server running", middle(alone[1:]), 3)
    run.row("A slot's peak memory", max(each.peak_gb for runs in (*timed, alone) for each in runs), 1, "GB")


def model(run: Bench, imported: Path) -> None:
    day_with_a_model(run, imported)
    trading_agents(run)


def quick_commands(run: Bench, home: Path, days: int) -> None:
    stock = HELD[0]
    for goal, command, *more in (
        (1 / 4, "--help"),
        (1 / 4, "status"),
        (1 / 4, "why", stock),
        (1 / 4, "sql", "SELECT verdict, count(*) FROM verdicts GROUP BY 1"),
        (1 / 2, "odds", stock),
        (1 / 2, "holdings list"),
        (1 / 2, "holdings buy", stock, 1, 300_000, "--on", LAST_DAY),
    ):
        timed = middle([run.sihwang(home, command, *more) for _ in range(3)])
        run.row_in_t(f"`{command}`, on those {days} days", timed, goal)


def next_morning(run: Bench, home: Path) -> Timed:
    """On a copy, since a repeated run stores nothing."""
    copy = run.copy(home, "next morning")
    run.sihwang(copy, "status")  # A home that has moved writes its views again.
    timed = run.sihwang(copy, f"run morning --date {Calendar().shift(LAST_DAY, 1)} --json")
    shutil.rmtree(copy)
    return timed


def after_a_year_of_runs(run: Bench, short: Path, long: Path) -> None:
    pairs = [(next_morning(run, short), next_morning(run, long)) for _ in range(3)]
    early, late = (middle(list(runs)) for runs in zip(*pairs, strict=True))
    pools = f"pools of {pool_of(late)} and {pool_of(early)}"
    run.row("A slot after the long backfill, over one after the short", late.seconds / early.seconds, 1.2, "x", pools)
    run.row("Its memory", late.peak_gb / early.peak_gb, 1.2, "x", f"{late.peak_gb:.2f} GB")


def backfill(run: Bench, imported: Path) -> None:
    """Texts cover the last 60 days or so."""
    homes = {days: run.copy(imported, f"backfill {days}") for days in (10, YEAR_DAYS)}
    for days, home in homes.items():
        first = Calendar().shift(LAST_DAY, 1 - days)
        timed = run.sihwang(home, f"backfill {first} {LAST_DAY} --hindsight-themes")
        run.row_in_t(f"Backfill of {days} days, three slots, a day", timed, 1 / 10, per=days)
    run.row("That backfill's peak memory", timed.peak_gb, 2, "GB")
    after_a_year_of_runs(run, *homes.values())
    quick_commands(run, home, days)


def pages(run: Bench, imported: Path) -> None:
    """Only when named: the viewer first draws every report, which takes minutes."""
    if not (home := run.folder / f"backfill {YEAR_DAYS}").exists():
        backfill(run, imported)
    preparing, visits = web_pages.visit(Home(home))
    page, (seconds, _) = max(visits.items(), key=lambda each: each[1][0])
    note = f"`{page}`, {seconds:.2f} CPU seconds, after {preparing:.0f} spent preparing"
    run.row("The slowest page's first visit", seconds / run.t_seconds, 1 / 10, "T", note)


def demo(run: Bench, _: Path) -> None:
    run.row_in_t("`demo`", run.sihwang(run.folder / "demo", "demo", server=False), 8)


PARTS = {part.__name__: part for part in (slots, model, backfill, demo, pages)}

if __name__ == "__main__":
    folders, parts = [Path(each).resolve() for each in sys.argv[1:3]], sys.argv[3:]
    if len(folders) < 2 or not all(map(Path.is_dir, folders)) or not set(parts) <= PARTS.keys():
        raise SystemExit(f"{__doc__}The parts are: {', '.join(PARTS)}.")
    with bench() as ready:
        print("| Work | Measured | Goal | | Detail |\n|---|--:|--:|---|---|")
        market = ready.folder / "imported"
        ready.row_in_t("Import of the market and its texts", ready.sihwang(market, "import", *folders), None)
        with_a_book(ready, market)
        for name in parts or [each for each in PARTS if each != "pages"]:
            PARTS[name](ready, market)
