"""How long each page of the viewer takes, on a home that a backfill has filled.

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

from schemas.home import Home
from warehouse.readers import query

SAMPLES = 9


def addresses(home: Home) -> dict[str, list[str]]:
    """Different days and stocks for each kind of page, so that a first visit finds nothing kept of its own."""
    rng = random.Random(7)
    days = [row["date"] for row in query(home, "SELECT date FROM runs GROUP BY date HAVING count(*) = 3 ORDER BY date")]
    judged = [row["code"] for row in query(home, "SELECT DISTINCT code FROM verdicts ORDER BY code")]
    themes = query(home, "SELECT theme, date FROM theme_ranks ORDER BY ALL")
    themes = [f"/themes/{quote(row['theme'], safe='')}?date={row['date']}" for row in rng.sample(themes, SAMPLES)]
    funds = [row["fund"] for row in query(home, "SELECT DISTINCT fund FROM fund_days ORDER BY fund")]
    by_day = ("/reports/{}/morning", "/reports/{}/post-market", "/reports/{}/evening", "/reports?month={:%Y-%m}")
    by_day += ("/themes?date={}", "/limit-ups?date={}", "/runs/{}/post-market")
    fixed = ("/", "/stocks", "/record", "/funds", *(f"/funds/{name}" for name in funds), "/arena", "/runs", "/llms.txt")
    return (
        {path: [path] for path in fixed}
        | {path: [path.format(day) for day in rng.sample(days, SAMPLES)] for path in by_day}
        | {"/stocks/{}": [f"/stocks/{code}" for code in rng.sample(judged, SAMPLES)], "/themes/{}": themes}
    )


def milliseconds(client: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def visit(home: Home) -> dict[str, tuple[float, float]]:
    """By kind of page, the median milliseconds of a first visit and of a later one."""
    command, variables = [sys.executable, "-P", "-m", "sihwang", "web", "--port", "0"], {"SIHWANG_HOME": str(home.root)}
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                client.get("/static/plots.js")
                return {
                    kind: (
                        median(milliseconds(client, path) for path in paths),
                        median(milliseconds(client, paths[n % len(paths)]) for n in range(SAMPLES)),
                    )
                    for kind, paths in addresses(home).items()
                }
        finally:
            server.terminate()


if __name__ == "__main__":
    print(f"{'median ms':32}{'first visit':>12}{'again':>8}")
    for page, (first, again) in visit(Home(Path(sys.argv[1]).resolve())).items():
        print(f"{page:32}{first:12.0f}{again:8.0f}")
