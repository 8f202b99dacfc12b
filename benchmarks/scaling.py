"""Cost on a generated market, and at ten times its days or its stocks: python -m benchmarks.scaling"""

from benchmarks.harness import bench
from schemas.home import Home
from tasks.demo.market import generate

HISTORY_DAYS = 260
SIZES = {"300 stocks, 40 days": (300, 40), "ten times the days": (300, 400), "ten times the stocks": (3_000, 40)}

if __name__ == "__main__":
    with bench() as run:
        for size, (stocks, days) in SIZES.items():
            market, home = generate(stocks=stocks, days=HISTORY_DAYS + days), run.folder / size
            market.store(Home(home))
            first, last, stock = market.days[-days], market.days[-1], market.user_book.watchlist[0]
            run.row_in_t(
                f"{size}: backfill, a day",
                run.sihwang(home, f"backfill {first} {last} --hindsight-themes"),
                0.25,
                per=days,
            )
            commands = (
                f"run post-market --date {last}",
                f"analyze {stock}",
                "status",
                "report --html",
                "score",
                "review monthly",
            )
            for command in commands:
                run.row_in_t(
                    f"{size}: `{command.split(' --date')[0].replace(stock, 'CODE')}`", run.sihwang(home, command), None
                )
