"""A run's ingestion: a concurrent Prefect task for each table."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from logging import INFO, WARNING
from threading import Thread

from prefect import get_run_logger

from flows.clock import now
from flows.display import marked, named_task
from schemas.calendar import Calendar
from schemas.errors import UsageError
from schemas.home import Home
from schemas.runs import Gap
from schemas.settings import Keys, Settings, load_settings
from schemas.slots import Slot
from schemas.tables.korea import BARS
from schemas.user_files import US_TO_KOREA
from tasks.quality.gate import great_expectations
from tasks.sources.plans import abroad, bars, daily, filings, news, same_day, snapshots, statements, stock_flows, themes
from tasks.sources.plans.businesses import businesses
from tasks.sources.plans.closures import settle_closures
from tasks.sources.plans.etfs import etf_bars
from tasks.sources.plans.releases import economic_releases
from tasks.sources.session import Clock, Session

Plan = Callable[[Session], list[Gap]]

_MARKET_SHARE_OF_TIME = 0.85
"""The rest is kept for the pool's stocks."""
_DAYS_A_DEADLINE = 20
"""A step that covers a span, as in a backfill, gets a further `deadline_seconds` for each so many trading days."""


def _fetch(table: str, plan: Plan, session: Session) -> list[Gap]:
    gaps = plan(session)
    said = "; ".join(gap.english for gap in gaps) or "no gap"
    get_run_logger().log(WARNING if gaps else INFO, "%s: %s", table, said)
    return marked(gaps, bool(gaps))


class Ingestion:
    """One per run: its steps share the rate limits, the blocks and the deadline. Call them inside a flow.

    A source's failure never raises. It becomes a Gap, and a line in the `fetches` view.
    """

    def __init__(self, home: Home, settings: Settings, keys: Keys, calendar: Calendar, clock: Clock = now) -> None:
        self.session = Session.open(home, settings, keys, calendar, clock)

    def market(
        self, slot: Slot, first_day: date, last_day: date, extra_symbols: Iterable[str] = tuple(US_TO_KOREA)
    ) -> list[Gap]:
        """Everything that is not fetched stock by stock. `extra_symbols` are the keys of the user's `us_to_korea`.

        It may find that the exchange was closed on some day, and then changes `session.calendar`.
        """
        fetch, session = partial(self._market, slot, first_day, last_day, tuple(extra_symbols)), self.session
        gaps, last = fetch(), session.calendar.price_day(slot, last_day)
        lacks_bars = any(gap.table == BARS.name for gap in gaps)
        if session.offline or not settle_closures(session, first_day, last, lacks_bars=lacks_bars):
            return gaps
        self.session = replace(session, calendar=load_settings(session.home).calendar.build())
        return fetch() if self.session.calendar.days(first_day, last_day) else []

    def _market(self, slot: Slot, first_day: date, last_day: date, extra_symbols: Iterable[str]) -> list[Gap]:
        first, last = (self.session.calendar.price_day(slot, day) for day in (first_day, last_day))
        plans: dict[str, Plan] = {
            "bars": partial(bars.bars, first=first, last=last),
            **{each.table.name: partial(daily.series, each, first=first, last=last) for each in daily.SERIES},
            "companies": snapshots.companies,
            "themes": themes.themes,
            "economic_releases": economic_releases,
            "filings": partial(filings.filings, first=first_day, last=last_day),
            "global_prices": partial(abroad.global_prices, first=first_day, last=last_day, extra_symbols=extra_symbols),
            "market_news": partial(news.market_news, first=first_day, last=last_day),
            "cot": partial(abroad.cot, first=first_day, last=last_day),
        }
        return self._run(plans, first_day, last_day, _MARKET_SHARE_OF_TIME)

    def stocks(
        self, slot: Slot, first_day: date, last_day: date, names: Mapping[str, str], flows_too: Collection[str] = ()
    ) -> list[Gap]:
        """Closes, flows, news, filings, statements and insider reports of the pool, given as names by code.

        The stocks in `flows_too` get only their flows, after the pool's.
        """
        first, last = (self.session.calendar.price_day(slot, day) for day in (first_day, last_day))
        plans: dict[str, Plan] = {
            "closes": partial(same_day.pool_closes, last=last, names=names),
            "pool_filings": partial(
                filings.pool_filings, first=first_day, last=last_day, names=names, in_haste=slot is Slot.POST_MARKET
            ),
            "stock_flows": partial(stock_flows.flows, first=first, last=last, names=names, others=flows_too),
            "news": partial(news.news, first=first_day, last=last_day, names=names),
            "financials": partial(statements.statements, first=first_day, last=last_day, names=names),
            "businesses": partial(businesses, last=last_day, names=names),
            "insider_trades": partial(statements.insider_trades, names=names),
        }
        return self._run(plans, first_day, last_day) if names or flows_too else []

    def etfs(self, slot: Slot, first_day: date, last_day: date, unlisted: Mapping[str, str]) -> list[Gap]:
        """Prices of those that are ETFs, among the holdings that the stock bars lack."""
        first, last = (self.session.calendar.price_day(slot, day) for day in (first_day, last_day))
        plan = partial(etf_bars, first=first, last=last, unlisted=unlisted)
        return self._run({"etf_bars": plan}, first_day, last_day) if unlisted else []

    def checkpoint(self, day: date, name: str) -> list[Gap]:
        """The whole market as it stands at "10:30", "15:20" or "15:45". At any other time it is a Gap."""
        if name not in snapshots.LATE:
            raise UsageError(f"{name!r} is no checkpoint. Choose one of {', '.join(snapshots.LATE)}.")
        return self._run({"checkpoints": partial(snapshots.checkpoint, day=day, name=name)}, day, day)

    def _run(self, plans: Mapping[str, Plan], first: date, last: date, share_of_time: float = 1) -> list[Gap]:
        if self.session.offline:
            return []
        Thread(target=great_expectations, daemon=True).start()
        self.session.web.extend(len(self.session.calendar.days(first, last)) // _DAYS_A_DEADLINE)
        step = self.session.step(last).hurried(share_of_time)
        try:
            futures = [
                named_task(f"ingest {table}", partial(_fetch, table, plan, step)).submit()
                for table, plan in plans.items()
            ]
            return [gap for future in futures for gap in future.result()]
        except BaseException:
            step.web.abandon()
            raise
        finally:
            step.record()
