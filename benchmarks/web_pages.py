"""The viewer's processor time for each page, once it has prepared itself, on a home that a backfill has filled.

python benchmarks/web_pages.py HOME
"""

import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import quote

import httpx
import psutil

from schemas.home import Home
from sihwang.web.preparing import LOOK_EVERY_SECONDS
from warehouse.readers import query

SAMPLES = 9
IDLE_CPU_SECONDS = 0.2


def addresses(home: Home) -> dict[str, list[str]]:
    """Different days and stocks for each kind of page, so that a first visit finds nothing kept of its own."""
    rng = random.Random(7)
    days = [row["date"] for row in query(home, "SELECT date FROM runs GROUP BY date HAVING count(*) = 3 ORDER BY date")]
    judged = [row["code"] for row in query(home, "SELECT DISTINCT code FROM verdicts ORDER BY code")]
    themes = query(home, "SELECT theme, date FROM theme_ranks ORDER BY ALL")
    themes = [f"/themes/{quote(row['theme'], safe='')}?date={row['date']}" for row in rng.sample(themes, SAMPLES)]
    funds = [row["fund"] for row in query(home, "SELECT DISTINCT fund FROM fund_days ORDER BY fund")]
    fund_days = query(home, "SELECT fund, date FROM fund_days ORDER BY ALL")
    fund_days = [f"/funds/{row['fund']}?date={row['date']}" for row in rng.sample(fund_days, SAMPLES * bool(funds))]
    by_day = ("/reports/{}/morning", "/reports/{}/post-market", "/reports/{}/evening", "/reports?month={:%Y-%m}")
    by_day += ("/themes?date={}", "/limit-ups?date={}", "/runs/{}/post-market")
    fixed = ("/", "/stocks", "/record", "/funds", *(f"/funds/{name}" for name in funds), "/arena", "/runs", "/llms.txt")
    return (
        {path: [path] for path in fixed}
        | {path: [path.format(day) for day in rng.sample(days, SAMPLES)] for path in by_day}
        | {"/stocks/{}": [f"/stocks/{code}" for code in rng.sample(judged, SAMPLES)], "/themes/{}": themes}
        | ({"/funds/{}?date={}": fund_days} if funds else {})
    )


def _cpu_seconds(server: psutil.Process) -> float:
    return sum(server.cpu_times()[:2])


def _until_idle(server: psutil.Process) -> float:
    """Its processor time once it has prepared all that it will."""
    before = -1.0
    while (spent := _cpu_seconds(server)) - before > IDLE_CPU_SECONDS:
        before = spent
        time.sleep(2 * LOOK_EVERY_SECONDS)
    return spent


def visit(home: Home) -> tuple[float, dict[str, tuple[float, float]]]:
    """The seconds spent starting and preparing, and by kind of page the median seconds of a first and a later visit."""
    command, variables = [sys.executable, "-P", "-m", "sihwang", "web", "--port", "0"], {"SIHWANG_HOME": str(home.root)}
    with psutil.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            kinds, preparing = addresses(home), _until_idle(server)
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:

                def seconds(path: str) -> float:
                    before = _cpu_seconds(server)
                    client.get(path).raise_for_status()
                    return _cpu_seconds(server) - before

                return preparing, {
                    kind: (median(map(seconds, paths)), seconds(paths[-1])) for kind, paths in kinds.items()
                }
        finally:
            server.terminate()


if __name__ == "__main__":
    preparing, pages = visit(Home(Path(sys.argv[1]).resolve()))
    print(
        f"Starting and preparing took {preparing:.1f} CPU seconds.\n{'CPU seconds':32}{'first visit':>12}{'again':>8}"
    )
    for page, (first, again) in pages.items():
        print(f"{page:32}{first:12.2f}{again:8.2f}")
