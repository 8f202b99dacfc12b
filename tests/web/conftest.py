"""One played home for all the viewer's tests, whose outside text is full of markup, and a real server on it."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pyarrow as pa
import pytest
import uvicorn

from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.settings import LlmSettings
from schemas.slots import Slot
from schemas.tables import korea
from schemas.tables.stories import MARKET_NEWS
from sihwang.web.app import build_app
from tasks.demo.home import furnish, play_a_season
from tasks.fund.demo import backfill_demo_funds
from tests.support.model_server import ModelServer
from tests.support.runs import play
from warehouse.queries.viewer import theme_ranks

MARKUP = '<img src=x id="p">**굵게**|[a](/b)'


def _with_markup(market):
    tables = dict(market.tables)

    def prefix(table, column, only=lambda row: True):
        rows = tables[table]
        values = [MARKUP * only(row) + row[column] for row in rows.select({"code", column}).to_pylist()]
        tables[table] = rows.set_column(rows.column_names.index(column), column, pa.array(values))

    # After the title, since what a headline begins with tells whom it is about.
    for table in (korea.NEWS, MARKET_NEWS):
        titles = [f"{title} {MARKUP}" for title in tables[table]["title"].to_pylist()]
        tables[table] = tables[table].set_column(tables[table].column_names.index("title"), "title", pa.array(titles))
    prefix(korea.THEMES, "theme")
    prefix(korea.BARS, "name", lambda row: row["code"] in (market.cast["waiting"], market.cast["own_winner"]))
    return replace(market, tables=tables)


@pytest.fixture(scope="session")
def played(market, tmp_path_factory):
    """Three days. The middle one's evening has a second revision, PARTIAL, from a model that wrote rubbish."""
    home, days = Home(tmp_path_factory.mktemp("viewer")), market.days[-3:]
    furnish(home, _with_markup(market))
    play_a_season(home, market)
    reports = play(home, days[0], days[1])
    with ModelServer() as model:
        model.script = lambda _: MARKUP
        play(home, days[1], slots=[Slot.EVENING], llm=LlmSettings(model="m", base_url=model.url))
    reports |= play(home, days[2])
    backfill_demo_funds(home, market.days[-8], days[2])
    return SimpleNamespace(home=home, days=days, reports=reports, cast=market.cast, markup=MARKUP)


@pytest.fixture(scope="session")
def serve(market):
    """`with serve(home) as client`: the viewer on loopback, on the night of the market's last day."""

    @contextmanager
    def serving(home, token="", days_later=0):
        app = build_app(home, lambda: in_seoul(market.days[-1], 23) + timedelta(days_later), token=token)
        server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning"))
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            address = f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()

    return serving


@pytest.fixture(scope="session")
def viewer(played, serve):
    with serve(played.home) as client:
        yield client


@pytest.fixture(scope="session")
def paths(played):
    """One address of each kind of page."""
    _, middle, last = played.days
    return [
        "/",
        "/reports",
        f"/reports/{last}/morning",
        f"/reports/{last}/post-market",
        f"/reports/{middle}/evening?revision=1",
        "/stocks",
        "/stocks?q=img",
        f"/stocks/{played.cast['waiting']}",
        f"/stocks/{played.cast['forty_days']}?days=250",
        "/themes",
        f"/themes/{quote(theme_ranks(played.home, last, last)[0]['theme'], safe='')}",
        "/limit-ups",
        "/record",
        "/record?section=live",
        "/funds",
        "/funds/committee",
        f"/funds/allocator?date={middle}",
        "/arena",
        "/arena?asset=GLD",
        "/runs",
        f"/runs/{middle}/evening",
    ]
