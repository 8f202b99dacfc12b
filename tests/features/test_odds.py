import asyncio
import json
from datetime import date, timedelta

import numpy as np
import pyarrow.compute as pc
import pytest
from mcp import Client

import sihwang as api
from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.odds import SETUPS
from schemas.rules import DEFAULT
from schemas.tables.korea import BARS
from schemas.ticks import tick_grid, upper_limit
from sihwang.mcp_server import build_server
from tasks.demo.market import LAST_DAY
from tasks.features.chart import read_chart
from tasks.features.indicators import compute_indicators
from tasks.features.odds import precedents
from tasks.features.odds.excess import buyable_opens, forward_return_pct, over_the_mean
from tasks.features.odds.precedents import PRECEDENTS, MonthlyPrecedents
from tasks.features.odds.rates import BaseRates
from tasks.features.odds.setups import find_setups
from tasks.quality.conform import conform
from tasks.sources.plans.daily import HISTORY_DAYS
from tests.support.features import CALENDAR, TODAY, UNTRADED, ago, bars, before_a_split, market_at, panel_of
from tests.support.runs import post_market, text
from warehouse import lake
from warehouse.as_of import History

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LATE = in_seoul(date(2026, 6, 1))


def test_a_return_runs_from_the_next_open_and_counts_a_delisted_stock():
    rising = [1000] * 25 + [1200] * 5
    panel = panel_of(
        *(bars([1000] * 30, f"2000{n:02}") for n in range(10)),
        bars(rising, "100010", at={9: {"open": 960}}),
        before_a_split(bars(rising, "100020"), 7, 5),
        bars([1000] * 22 + [800] * 8, "100030")[:-5],
        bars(rising, "100040", at={9: UNTRADED}),
        bars([1000] * 20 + [1300] * 10, "100050", spread=0),
        bars(rising, "100060", at={7: UNTRADED, 6: UNTRADED, 5: {"base_price": 700, "listed_shares": 80_000_000}}),
    )
    returns = forward_return_pct(panel, buyable_opens(panel), 10)
    row = panel.row_of[ago(10)]
    assert returns[row, :6] == pytest.approx([25, 20, -20, np.nan, np.nan, np.nan], nan_ok=True)
    assert np.isnan(returns[row + 1 :]).all()
    eligible = np.zeros(returns.shape, bool)
    eligible[:, [0, 2, 3]] = True
    assert over_the_mean(returns, eligible)[row, :3].tolist() == [22.5, 17.5, -22.5]


def test_a_day_that_the_home_lacks_does_not_stretch_the_horizon():
    panel = panel_of([row for row in bars([1000] * 30) if row["date"] != ago(10)])
    returns = forward_return_pct(panel, buyable_opens(panel), 5)[:, 0]
    assert [day for day, each in zip(panel.days[:-5], returns, strict=False) if np.isnan(each)] == [
        ago(back) for back in range(15, 10, -1)
    ]


@pytest.mark.parametrize(
    ("day", "market", "base", "limit"),
    [
        ("2023-01-20", "KOSDAQ", 1_255, 1_630),
        ("2023-01-25", "KOSDAQ", 1_255, 1_631),
        ("2023-01-20", "KOSPI", 99_900, 129_500),
        ("2023-01-20", "KOSDAQ", 99_900, 129_800),
    ],
)
def test_a_limit_follows_the_ticks_of_its_day(day, market, base, limit):
    assert upper_limit(base, tick_grid(date.fromisoformat(day), market)) == limit


def test_setups_are_those_that_the_desk_names(stored_market):
    market = market_at(stored_market, LAST_DAY)
    panel = market.features.panel
    setups = find_setups(panel, compute_indicators(panel), DEFAULT)
    named = {"base_breakout": "breakout", "pullback": "pullback"}
    seen = set()
    for day in (ago(30), LAST_DAY):
        limit_ups = {each.stock.code for each in market.features.survey(day).limit_ups.limit_ups}
        for code, place in zip(panel.codes, setups[panel.row_of[day]], strict=True):
            series = panel.series(code, day)
            if series and series.volume[-25:].all():
                chart = read_chart(series, DEFAULT)
                expected = "limit_up" if code in limit_ups else named.get(chart and chart.structure)
                found = SETUPS[place] if place >= 0 else None
                assert found == expected or (found, expected) == ("falling_leader", None), (code, day)
                seen.add(found)
    assert seen == {None, *SETUPS}
    alone = market_at(stored_market).features.signals(TODAY).setups
    assert alone == {code: SETUPS[place] for code, place in zip(panel.codes, setups[-2], strict=True) if place >= 0}


def made_up(excess, days):
    """Heat 3, with as many stocks each day."""
    day = np.repeat(np.busday_offset("2024-01-01", np.arange(days)), len(excess) // days)
    same = {"eligible": True, "heat": 3, "setup": -1}
    columns = {"day": day, "known_on": day, "excess_d5": excess / 2, "excess_d20": excess}
    table = PRECEDENTS.empty_table().from_pydict(columns | {name: [each] * len(day) for name, each in same.items()})
    return BaseRates.of(table)


def test_a_rate_has_known_figures_and_is_unknown_on_too_little():
    excess = np.tile([-30.0, -10, -2, 4, 10], 120)
    rate = made_up(excess, 120).by_heat(3)
    figures = rate.trails_pct, rate.leads_pct, rate.median_d5, rate.median_d20
    assert (rate.count, rate.days, *(each.value for each in figures)) == (600, 120, 40, 20, -1, -2)
    assert rate.text.startswith("600건 중 20일 뒤 시장보다 10%p 이상 뒤진 것 40%(")
    assert made_up(excess[5:], 119).by_heat(3) is None
    assert made_up(excess, 120).by_heat(4) is None


def test_intervals_hold_the_truth_although_days_overlap():
    random, held = np.random.default_rng(1), []
    for _ in range(100):
        daily = random.normal(size=(420, 10)) + random.normal(size=(420, 1))
        sums = np.cumsum(daily, axis=0)
        rate = made_up((sums[20:] - sums[:-20]).ravel() * 10 / 40**0.5, 400).by_heat(3)
        held.append(
            (rate.trails_pct.low < 15.87 < rate.trails_pct.high, rate.median_d20.low < 0 < rate.median_d20.high)
        )
    assert all(0.88 <= share < 1 for share in np.mean(held, axis=0))


class TestMonthlyTables:
    DAY, SEAM = date(2026, 4, 15), date(2025, 9, 10)

    def put(self, home, rows, at=LATE):
        lake.append(home, BARS, conform(BARS, rows), source="test", fetched_at=at, calendar=CALENDAR)

    def read(self, home, day=DAY, batch=None, cutoff=None):
        view = History(home, CALENDAR, batch).as_of(cutoff or in_seoul(day, 18))
        return MonthlyPrecedents(view, DEFAULT, day).read()

    @pytest.fixture
    def rows(self, market):
        return market.tables[BARS]

    def test_later_bars_change_nothing_and_months_built_in_turn_equal_those_built_at_once(self, rows, home, tmp_path):
        self.put(home, rows)
        whole, daily, since = self.read(home), Home(tmp_path / "daily"), date.min
        assert pc.max(whole["known_on"]).as_py() == date(2026, 3, 31)
        for day in (date(2025, 11, 3), date(2026, 2, 27), self.DAY):
            self.put(daily, rows.filter((pc.field("date") > since) & (pc.field("date") <= day)))
            assert (
                self.read(daily, day) == self.read(home, day) == whole.filter(pc.field("known_on") < day.replace(day=1))
            )
            since = day

    def test_earlier_bars_rebuild_them_but_not_for_a_rerun(self, rows, home):
        self.put(home, rows.filter(pc.field("date") >= self.SEAM))
        before = self.read(home)
        self.put(home, rows.filter(pc.field("date") < self.SEAM))
        assert len(self.read(home)) > len(before) > 0
        assert self.read(home, batch=1) == before

    def test_what_a_first_run_fetches_gives_rates_even_on_a_months_last_day(self, rows, home):
        day = date(2026, 4, 30)
        self.put(home, rows.filter(pc.field("date") >= CALENDAR.shift(day, -HISTORY_DAYS)))
        rates = BaseRates.of(self.read(home, day))
        assert all(rates.by_heat(heat) for heat in range(1, 11))

    def test_a_correction_counts_only_after_it_arrives(self, rows, home):
        self.put(home, rows)
        before, day = self.read(home), rows.filter(pc.field("date") == date(2026, 2, 3))
        opened = day.set_column(day.column_names.index("open"), "open", day["high"])
        self.put(home, opened, at := in_seoul(self.DAY, 19))
        assert self.read(home, cutoff=at) != before
        assert self.read(home, cutoff=at - timedelta(seconds=1)) == before
        assert self.read(home, cutoff=at) != before

    def test_stored_months_need_no_bars_and_a_damaged_one_is_built_again(self, rows, home, monkeypatch):
        self.put(home, rows)
        before = self.read(home)
        torn = max((home.cache / "odds").iterdir())
        torn.write_bytes(torn.read_bytes()[:200])
        assert self.read(home) == before
        monkeypatch.setattr(precedents, "find_precedents", None)
        monkeypatch.setattr(lake, "read", None)
        assert self.read(home) == before

    def test_stored_rates_follow_earlier_bars_and_corrections(self, rows, home, monkeypatch):
        def known(cutoff):
            return BaseRates.known(History(home, CALENDAR).as_of(cutoff), DEFAULT, self.DAY)

        at, found = in_seoul(self.DAY, 19), []
        day, start = rows.filter(pc.field("date") == date(2026, 2, 3)), CALENDAR.shift(self.DAY, -HISTORY_DAYS)
        opened = day.set_column(day.column_names.index("open"), "open", day["high"])
        for added in (rows.filter(pc.field("date") >= start), rows.filter(pc.field("date") < start), opened):
            self.put(home, added, at)
            found.append(known(at))
            assert found[-1] == BaseRates.of(self.read(home, cutoff=at))
        assert found[0] != found[1] != found[2]
        assert known(at - timedelta(seconds=1)) == found[1]
        monkeypatch.setattr(MonthlyPrecedents, "read", None)
        assert known(at) == found[2]

    def test_a_garbled_file_of_past_bars_leaves_the_odds_unknown(self, rows, home):
        self.put(home, rows.filter(pc.field("date") < ago(265)))
        self.put(home, rows.filter(pc.field("date") >= ago(265)))
        oldest = min((home.lake / "bars").iterdir())
        oldest.write_bytes(bytes(oldest.stat().st_size))
        market = market_at(home)
        assert "읽지 못함" in market.stock(next(iter(market.names))).odds.line


def test_the_command_lists_every_eligible_stock_or_those_named(market_home, sihwang):
    listed = json.loads(sihwang("odds", "--date", TODAY, "--json")[1])
    heats, first = [each["heat"] for each in listed], listed[0]
    assert heats == sorted(heats, reverse=True)
    assert set(heats) == set(range(1, 11))
    assert first["line"] == market_at(market_home).stock(first["code"]).odds.line
    assert first["by_heat"]["last_day"] == str(CALENDAR.shift(date(2026, 4, 30), -20))
    assert f"{first['by_heat']['count']:,}" in sihwang("odds", first["name"], "--date", TODAY)[1]
    frame = api.odds(first["code"], date=TODAY)
    assert frame["by_heat_trails_pct_value"].tolist() == [first["by_heat"]["trails_pct"]["value"]]

    async def ask():
        async with Client(build_server(market_home, lambda: LATE)) as client:
            return await client.call_tool("get_odds", {"stock": first["code"], "date": str(TODAY)})

    assert asyncio.run(ask()).structured_content == first
    early = json.loads(sihwang("odds", "--date", ago(150), "--json")[1])
    assert early
    assert all(each["by_heat"] is None and "지난 시세 부족" in each["line"] for each in early)
    for arguments, cause in ((["999990"], "has no bar"), (["--date", "2026-05-10"], "closed")):
        code, _, error = sihwang("odds", *arguments)
        assert code == 2
        assert cause in error


def test_each_call_carries_its_line_and_odds_change_no_verdict(market, market_home, sihwang, monkeypatch):
    (market_home.root / "holdings.csv").write_text(
        f"code,quantity,cost\n{market.user_files.holdings[0].code},10,10000\n", encoding="utf-8"
    )
    report = post_market(market_home, LAST_DAY)
    found, lines = report.decisions, text(report).replace("\n  - ", " ").splitlines()
    held = [found.stocks[each.code] for each in found.book.holdings]
    groups = found.called("GO") + found.called("WAIT"), held, [each.decision for each in found.limit_ups]
    assert all(groups)
    for each in (each for group in groups for each in group):
        parts = each.name, each.stock.odds.main_rate, each.stock.odds.setup_rate
        assert any(all(part in line for part in parts) for line in lines), each.name
    listed = [line.partition(": 과거")[2][:8] for line in report.units["6"].markdown.splitlines() if ": 과거" in line]
    assert listed and len(listed) == len(set(listed))
    assert "건 중" in (line := groups[0][0].stock.odds.line)
    assert f"Odds: {line}" in sihwang("why", groups[0][0].code)[1]

    monkeypatch.setattr(BaseRates, "known", lambda *_: BaseRates({}))
    without = post_market(market_home, LAST_DAY)
    assert "건 중 20일" not in text(without)
    assert [each.verdict for each in without.decisions.stocks.values()] == [
        each.verdict for each in found.stocks.values()
    ]
