"""Commands, MCP tools and pages on a generated market, and at ten times its days or stocks.

python -m benchmarks.scaling
"""

import asyncio
import time
from datetime import timedelta
from pathlib import Path

from mcp import Client

from benchmarks import web_pages
from benchmarks.harness import Bench, bench
from schemas.calendar import in_seoul
from schemas.home import Home
from sihwang.mcp_server import build_server
from tasks.arena import ledger
from tasks.demo.home import furnish, play_a_season
from tasks.demo.market import DemoMarket, generate

HISTORY_DAYS = 260
SIZES = {"300 stocks, 25 days": (300, 25), "250 days": (300, 250), "3,000 stocks": (3_000, 25)}


def commands(run: Bench, home: Path, market: DemoMarket, days: int) -> dict[str, float]:
    first, last, stock = market.days[-days], market.days[-1], market.user_files.watchlist[0]
    lines = {
        "backfill": f"{first} {last} --hindsight-themes",
        "run": f"post-market --date {last}",
        "rerun": f"post-market --date {last} --unit 3",
        "analyze": f"{stock} --out answers",
        "synthesize": "--dir answers",
        "why": stock,
        "report": "--html",
        "score rules": f"{stock} --from {first} --to {last}",
        "fund create": "desk --preset korea",
        "fund backfill": f"desk {first} {last}",
        "fund show": "desk",
    }
    bare = ("status", "score", "review weekly", "review monthly", "fund compare", "arena leaderboard")
    lines |= dict.fromkeys((*bare, "holdings list", "watchlist list", "rules list", "init"), "")
    return {f"`{name}`, s": run.sihwang(home, f"{name} {more}").seconds for name, more in lines.items()}


async def tools(home: Home, market: DemoMarket) -> dict[str, float]:
    now = in_seoul(market.days[-1], 21)
    server = build_server(home, lambda: now, key=ledger.join(home, "timer", "agent", now - timedelta(1)))
    calls = {
        "get_rules": {},
        "get_data": {"asset": "NVDA"},
        "submit_position": {"asset": "NVDA", "position": 1},
        "check_score": {"asset": "NVDA"},
        "why": {"stock": market.user_files.watchlist[0]},
    }
    calls |= {name: {} for name in ("list_reports", "get_report", "get_verdicts", "get_track_record")}
    seconds = {}
    async with Client(server) as client:
        for name, arguments in calls.items():
            started = time.perf_counter()
            if (result := await client.call_tool(name, arguments)).is_error:
                raise SystemExit(f"{name}: {result.content}")
            seconds[f"MCP `{name}`, s"] = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    columns = []
    with bench() as ready:
        for size, (stocks, days) in SIZES.items():
            market, home = generate(stocks=stocks, days=HISTORY_DAYS + days), Home(ready.folder / size)
            furnish(home, market)
            play_a_season(home, market)
            timed = commands(ready, home.root, market, days) | asyncio.run(tools(home, market))
            timed["`web`, until it has prepared its pages, CPU s"], pages = web_pages.visit(home)
            columns.append(timed | {f"`{page}`, first visit, CPU s": first for page, (first, _) in pages.items()})
    print(f"| Work | {' | '.join(SIZES)} |\n|---|--:|--:|--:|")
    for work in columns[0]:
        print(f"| {work} | {' | '.join(f'{column[work]:.2f}' for column in columns)} |")
