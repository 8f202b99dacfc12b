import json
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.rules import DEFAULT
from schemas.tracking import Order
from tasks.agents.chart import chart_fields
from tasks.demo.market import LAST_DAY
from tasks.features.odds.excess import buyable_opens
from tasks.study import cases as gathering
from tasks.study.catalogue import PRICE_RULES, untested
from tasks.study.comparing import compare, threshold_candidates, try_thresholds
from tasks.study.findings import judge_together, rule_worths
from tasks.study.summary import summarise
from tasks.study.trades import WITHOUT, Trader
from tasks.study.year import StudiedYear
from tasks.synthesis.table import CAPS, GO_CONDITIONS
from tasks.track_record.reviews import review
from tasks.user_files.setup import Setup
from tests.support.features import ago, bars, market_at, panel_of
from tests.support.lake import CALENDAR, bar, put
from tests.support.study import alphalens_figures, our_figures, shuffled
from tests.support.track_record import GO, NOW, Ledger, code
from warehouse.as_of import History
from warehouse.prices import Reset

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAYS = CALENDAR.days(date(2022, 12, 1), date(2025, 4, 30))
MONTH_END = date(2025, 3, 31)
STOCKS, DELISTED = 12, 4
TRIED = threshold_candidates(DEFAULT.synthesis)


def view_of(home):
    return History(home, CALENDAR).as_of(NOW)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Each stock is hotter than the last. The three hottest gain 4.1% in 20 days, the rest 10.5%. One is delisted."""
    home, random, rows = Home(tmp_path_factory.mktemp("planted")), np.random.default_rng(3), []
    for stock in range(STOCKS):
        moves = random.normal(0.002 if stock >= STOCKS - 3 else 0.005, 0.006, len(DAYS) + 1)
        closes = np.rint(20_000 * np.exp(moves.cumsum())).astype(int).tolist()
        for n, day in enumerate(DAYS[: -60 if stock == DELISTED else None]):
            before, close, value_krw = closes[n], closes[n + 1], 10**10 * (20 + stock + stock * (n % 2))
            reach = close * (20 + stock) // 2000
            prices = {"open": before, "high": max(before, close) + reach, "low": min(before, close) - reach}
            size = {"value_krw": value_krw, "volume": value_krw // close, "listed_shares": 10**13 // close}
            rows.append(bar(day, code(stock), close, base_price=before, **prices, **size))
    put(home, rows, at=NOW)
    return home


@pytest.fixture(scope="module")
def cases(planted):
    view = view_of(planted)
    return gathering.gather_cases(view, DEFAULT, gathering.stored_days(view, last=MONTH_END), TRIED)


def test_a_signals_rank_correlation_and_tenths_equal_alphalens(stored_market):
    panel = market_at(stored_market, LAST_DAY).features.panel
    opens, signal = buyable_opens(panel), np.where(panel.volume > 0, panel.value_krw, np.nan)
    signal[:-50] = np.nan
    # It knows nothing of unexplained resets, across which we count no return.
    signal[:, (panel.resets == Reset.UNEXPLAINED).any(axis=0)] = np.nan
    ours, theirs = our_figures(panel, opens, signal), alphalens_figures(panel, opens, signal)()
    assert len(ours[0]) == 30
    assert ours[0] == pytest.approx(theirs[0], abs=1e-9)
    assert ours[1] == pytest.approx(theirs[1], abs=1e-6)


def test_a_planted_effect_is_found_and_a_delisted_stock_counts(cases):
    study = summarise(cases)
    found = {each.rule: each for each in study.findings}
    assert [found[rule].earlier.standing for rule in ("heat", "HEAT")] == ["better", "better"]
    assert found["HEAT"].earlier.value == pytest.approx(6.4 * 9 / 11, abs=2) and found["HEAT"].held
    assert list(found["HEAT"].years) == [2023, 2024, 2025]
    assert (study.stocks, study.delisted, study.ended_at_last_close) == (STOCKS, 1, 19)
    # 0.115% a side, and a tax of 0.20% in 2023 and 0.15% in 2025.
    market = cases.market[cases.market["code"] == code(STOCKS - 1)]
    costs = (market["excess_pct"] - market["net_pct"]) / 1.041
    assert [costs.iloc[0], costs.iloc[-1]] == pytest.approx([0.43, 0.38], abs=0.015)


def test_the_last_year_changes_no_finding(cases):
    def blotted(frame, name):
        return frame.assign(**{name: frame[name].mask(frame["day"] >= cases.last_year_from - 19, -frame[name])})

    other = replace(
        cases,
        market=blotted(blotted(cases.market, "excess_pct"), "net_pct"),
        leaders=blotted(cases.leaders, "net_pct"),
        trades=blotted(cases.trades, "excess_pct"),
    )
    before, after = (summarise(each).findings for each in (cases, other))
    assert [each.earlier for each in before] == [each.earlier for each in after]
    assert before[0].last_year.value == pytest.approx(-after[0].last_year.value)
    assert try_thresholds(cases, TRIED).passes and not try_thresholds(other, TRIED).passes


@pytest.mark.soak
def test_shuffled_outcomes_show_an_effect_about_once_in_twenty(cases):
    random, studies, alone = np.random.default_rng(0), 0, 0
    for _ in range(30):
        judge_together(found := rule_worths(shuffled(cases, random, 20)))
        tested = [each.earlier for each in found if each.earlier.standing != "too_few"]
        studies += any(each.standing != "within_luck" for each in tested)
        alone += any(each.p_value < 0.05 for each in tested)
    # With no correction for all that was tried, there would be more.
    assert studies <= 3 and alone > 3


def test_a_leaders_rules_are_those_of_the_desks_own_chart(stored_market):
    days = CALENDAR.days(ago(22), ago(0))
    leaders, market = (
        gathering.gather_cases(view_of(stored_market), DEFAULT, days).leaders,
        market_at(stored_market, days[0]),
    )
    leaders = leaders[leaders["day"] == 0]
    assert len(leaders) > 30 and leaders["size"].nunique() > 1
    for each in leaders.itertuples():
        stock = market.stock(each.code)
        chart = chart_fields(stock.chart, stock.odds.heat, bars_missing=False)
        expected = {"G1": chart.at_peak_signal, "HEAT": chart.heat == 10, "G2": (chart.rr_ratio or 0) < 1.5}
        assert {rule: rule in each.fired for rule in expected} == expected


@pytest.mark.parametrize(
    ("after", "as_played", "without"),
    [
        # Stopped at 9,500 on a dip, and the stock ends at 10,400.
        ([10_000, 9_550, 9_900] + [10_400] * 90, -5, {"stop": 4, "exits": 4}),
        # Half at the target, and the rest at the open after a close under its average.
        (
            [10_000, 10_600] + [11_500] * 10 + [11_000] * 2 + [12_000] * 80,
            12.5,
            {"target": 20, "trail": 17.5, "exits": 20},
        ),
        ([10_000] * 45 + [10_500] * 45, 0, {"time": 5}),
        # Delisted: it counts at its last close.
        ([10_000, 9_700], -3, {}),
    ],
)
def test_a_trade_and_each_exit_switched_off_have_known_returns(after, as_played, without):
    closes = [10_000] * 70 + after + [0] * (100 - len(after))
    rows = [row for row in bars(closes, volume=10**6) if row["close"]]
    panel = panel_of(rows, *(bars([10_000] * 170, f"2000{n}0", volume=10**6) for n in range(10)))
    trader = Trader(StudiedYear(panel, slice(69, 70), DEFAULT, CALENDAR), panel.days[69])
    order = Order(
        code="100010", name="", for_day=panel.days[70], shares=1000, buy_limit=10_000, stop=9_500, target=11_000
    )
    played = trader.play(order)
    found = {"": played} | trader.variants(order, played)
    gross = {rule: (100 + each.return_pct) * 1.00115 / (1 - 0.00315) - 100 for rule, each in found.items()}
    assert gross == pytest.approx(dict.fromkeys(("", *WITHOUT), as_played) | without, abs=0.06)
    assert played.unsold == (len(after) == 2)


def test_every_rule_of_the_table_is_studied_or_named_as_untested():
    named = [rule for rules in untested().values() for rule in rules]
    assert len(named) == len(set(named)) and not PRICE_RULES & set(named)
    assert {each.rule for each in (*CAPS, *GO_CONDITIONS)} <= PRICE_RULES | set(named)


def test_a_rule_set_that_skips_the_lagging_stocks_beats_one_that_buys_them(cases):
    stricter = replace(cases, leaders=cases.leaders.assign(size=cases.leaders["size 1"]))
    assert (TRIED[1].wait_heat, TRIED[1].half_heat) == (8, 7)
    calls, trades = compare(stricter, cases)
    assert calls.earlier.low > 0 and trades.earlier.n == 0
    assert compare(cases, stricter)[0].earlier.value == -calls.earlier.value


def test_the_monthly_review_proposes_what_the_study_found_and_applies_it_only_on_approval(
    planted, cases, home, sihwang, monkeypatch
):
    def gathered(view, rules, days, tried):
        assert (rules, days, tried) == (DEFAULT, cases.days, TRIED)
        return cases

    monkeypatch.setattr("tasks.study.monthly.gather_cases", gathered)
    shutil.copytree(planted.root, home.root)
    (ledger := Ledger(home)).run(0, {0: GO})
    ledger.store()
    found = json.loads(sihwang("review", "monthly", "--date", MONTH_END, "--json")[1])
    assert found["proposal"]["changes"] == {"wait_heat": [10, 9], "half_heat": [9, 8]}
    text = (home.reports / "20250331_monthly_review.md").read_text(encoding="utf-8")
    assert "wait_heat 10 → 9" in text and "| 가장 과열된 종목 제외 | +" in text
    assert "**운보다 나음**\n- 마지막 1년: " in text and "**운보다 나음**\n\n## " in text
    assert "20250331_study_default.html" in text and (home.reports / "20250331_study_default.html").exists()
    assert Setup.load(home).rules == DEFAULT
    assert sihwang("review", "approve", found["proposal"]["name"])[0] == 0
    assert Setup.load(home).rules.synthesis == TRIED[0]


def test_a_review_of_a_young_home_says_how_to_get_a_study(market_home):
    (ledger := Ledger(market_home)).run(200, {0: GO})
    ledger.store()
    done = review(market_home, "monthly", in_seoul(date(2026, 1, 5)))
    assert done.study is None and "`sihwang study`" in done.report.read_text(encoding="utf-8")


def test_the_command_compares_two_rule_sets_and_reads_no_bar_after_its_last_day(planted, home, sihwang):
    shutil.copytree(planted.root, home.root)
    home.rules.mkdir()
    (home.rules / "calm.toml").write_text("synthesis.wait_heat = 5\nsynthesis.go_score = 3\n", encoding="utf-8")
    asked = (
        "study",
        "--offline",
        "--from",
        "2024-01-02",
        "--to",
        "2024-03-29",
        "--rules",
        "calm",
        "--against",
        "default",
    )
    status, printed, _ = sihwang(*asked)
    assert status == 0 and "cannot see: synthesis.go_score" in printed and "Too little history" in printed
    page = home.reports / "20240329_study_calm_against_default_from_20240102.html"
    assert "<svg" in (text := page.read_text(encoding="utf-8")) and 'id="changed_calls"' in text
    put(home, [bar(date(2024, 4, 1), code(0), 1000)], at=NOW)
    found = json.loads(sihwang(*asked, "--json")[1])
    assert page.read_text(encoding="utf-8") == text
    assert found["last"] == str(CALENDAR.shift(date(2024, 3, 29), -20))
    assert found["findings"][-2]["whole"]["taken"] > 0
    printed = sihwang(*asked[:6], "--against", "strict")[1]
    assert "Nothing to compare" in printed and "changed_calls" not in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Nothing to study"),
        (["--from", "2025-02-03", "--to", "2025-01-02"], "is after --to"),
        (["--from", "2019-06-03"], "2020-01-01 or later"),
        (["--from", "2999-01-02"], "in the future"),
        (["--against", "strct"], "strict"),
    ],
)
def test_the_command_names_what_is_wrong(sihwang, arguments, cause):
    status, _, error = sihwang("study", "--offline", *arguments)
    assert status and cause in error
