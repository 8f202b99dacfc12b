"""The planted stories, played through the real features, agents, synthesis, tracking and units."""

import pytest

from schemas.calendar import Calendar
from schemas.facts import plain
from schemas.inputs import Carry, Past, RunInputs
from schemas.rules import RuleSet
from schemas.settings import CalendarSettings, Keys, LlmSettings
from schemas.slots import Slot
from tasks.agents.chart import brief
from tasks.decisions.context import read_context
from tasks.features.market_features import MarketFeatures
from tasks.llm.analyst import Analyst
from tasks.runs.steps import run_in_turn
from tasks.units.standing import standing_facts
from warehouse.as_of import History

PLAYED_DAYS = 6
"""Most stories unfold within this many last days."""


def play(home, market, days, slots):
    """Each slot's report, by slot and day counted back from the end."""
    history, rules, reports, past = History(home, Calendar()), RuleSet(), {}, Past()
    features = MarketFeatures(history.as_of(market.fetched_at), market.days[-days - 1], market.days[-1], {}, rules)
    for back, day in enumerate(market.days[-days:], -days):
        held = tuple(each for each in market.user_files.holdings if each.bought_on < day)
        for slot in slots:
            inputs = RunInputs(
                day=day,
                slot=slot,
                cutoff=history.calendar.cutoff(slot, day),
                batch=history.batch,
                mode="replay",
                hindsight=False,
                rules=rules,
                calendar=CalendarSettings(),
                capital_krw=100_000_000,
                user_files=market.user_files.model_copy(update={"holdings": held}),
                past=past,
            )
            with Analyst(LlmSettings(), Keys(), home.cache) as analyst:
                report = reports[slot, back] = run_in_turn(read_context(history, inputs, features), analyst)
            past = Past(carry=Carry(book=report.decisions.book, told=report.header.news.told))
    return reports


@pytest.fixture(scope="module")
def week(stored_market, market):
    return play(stored_market, market, PLAYED_DAYS, (Slot.MORNING, Slot.POST_MARKET, Slot.EVENING))


def events(reports, code, *kinds):
    return [
        each
        for report in reports.values()
        for each in report.decisions.book.events
        if each.code == code and each.kind in kinds
    ]


def test_the_first_and_last_post_markets_have_every_verdict(week):
    for back in (-PLAYED_DAYS, -1):
        assert all(week[Slot.POST_MARKET, back].decisions.called(verdict) for verdict in ("GO", "WAIT", "PASS"))


@pytest.mark.parametrize(
    ("role", "exits"),
    [
        ("stop", ["stop"]),
        ("gap_through_stop", ["stop"]),
        ("target_then_entry", ["target", "stop"]),
        ("target_then_ma10", ["target", "trail"]),
        ("red_flag", ["red_flag"]),
        ("dumped", ["dumping"]),
        ("held", []),
    ],
)
def test_a_story_fills_once_and_leaves_by_its_rule(week, market, role, exits):
    assert len(events(week, market.cast[role], "buy")) == 1
    assert [each.rule for each in events(week, market.cast[role], "sell")] == exits


def test_a_gap_sells_under_the_stop_a_touch_at_it_and_a_raised_stop_at_the_entry(week, market):
    def last_sale_less(level, role):
        position = next(
            each for each in week[Slot.EVENING, -5].decisions.book.positions if each.code == market.cast[role]
        )
        return events(week, position.code, "sell")[-1].price - getattr(position, level)

    assert last_sale_less("stop", "gap_through_stop") < 0
    assert last_sale_less("stop", "stop") == 0
    assert last_sale_less("entry_price", "target_then_entry") == 0


def test_a_go_that_opens_above_its_limit_lapses(week, market):
    assert [each.kind for each in events(week, market.cast["lapse"], "order", "lapse", "buy")] == ["order", "lapse"]


def test_the_days_final_flows_flip_a_wait_to_go_in_the_evening(week, market):
    verdicts = [
        week[slot, -3].decisions.stocks[market.cast["evening_flip"]].verdict
        for slot in (Slot.POST_MARKET, Slot.EVENING)
    ]
    assert [each.verdict for each in verdicts] == ["WAIT", "GO"]


@pytest.mark.parametrize(
    ("back", "theme", "direction"), [(-5, "반도체 소부장", "up"), (-4, "원자력", "up"), (-3, "정유/가스", "down")]
)
def test_a_us_sectors_move_becomes_a_morning_signal(week, back, theme, direction):
    signals = [each for unit in week[Slot.MORNING, back].units.values() for each in unit.predictions]
    assert (theme, direction) in [(each.theme, each.direction) for each in signals]


def test_limit_ups_get_every_grade(week):
    assert {each.grade for report in week.values() for each in report.decisions.limit_ups} == {
        "TRACK",
        "WATCH",
        "NOISE",
    }


@pytest.mark.soak
def test_fifty_days_also_show_the_time_exit_an_expired_wait_and_every_lifecycle_stage(stored_market, market):
    reports = play(stored_market, market, 50, (Slot.POST_MARKET,))
    assert [each.rule for each in events(reports, market.cast["forty_days"], "sell")] == ["time"]
    assert events(reports, market.cast["expired_wait"], "wait_expired")
    stages = {
        theme.lifecycle for report in reports.values() for theme in report.context.market.survey.themes.themes.values()
    }
    assert stages >= {"EMERGING", "ACCELERATING", "LEADING", "COOLING", "RE_ACCELERATING"}


def test_a_miss_on_a_holding_leads_one_header_and_is_listed_that_evening(week, market):
    code = market.cast["own_loser"]
    told = [
        turn
        for turn, report in week.items()
        for each in report.header.news.items
        if (each.code, each.item.kind) == (code, "실적")
    ]
    assert told == [(Slot.POST_MARKET, -4)]
    assert "실적 악재" in next(each.reason for each in week[told[0]].decisions.book.holdings if each.code == code)
    assert code in [each.code for each in week[Slot.EVENING, -4].units["ev2"].facts.late.shown if each.item.missed]


def test_no_stock_is_sold_and_promoted_and_none_on_the_wait_list_is_noise(week, market):
    fired = set()
    for report in week.values():
        book, stocks = report.decisions.book, report.decisions.stocks
        sold = {each.code for each in book.holdings if each.action in ("SELL", "TRIM")}
        sold |= {each.code for each in book.events if each.kind in ("sell", "exit_due")}
        wanted = {each.code for each in (*book.holdings, *book.positions, *book.limit_ups)}
        for code, each in stocks.items():
            fired |= {reason.rule for reason in each.verdict.reasons}
            if each.call in ("GO", "WAIT"):
                assert code not in sold
                assert each.stock.eligible or code in wanted or code in market.user_files.watchlist
    assert fired >= {"INELIGIBLE", "SELL_SIGNAL", "STOPPED_OUT"}


def test_reports_give_each_waits_prices_the_exposure_and_the_stocks_that_came_to_their_price(week):
    report = week[Slot.POST_MARKET, -1]
    standing, printed = standing_facts(report.context, report.decisions), plain(report.markdown)
    assert standing.waiting and standing.reached and "테마 노출: " in printed
    assert all(each.decision.candidate.chart.plan.text in printed for each in standing.waiting)
    told = printed.partition("계획한 가격에 온 종목")[2].partition("\n#")[0]
    assert all(each.name in told and "가격 도달" in decision.roles for each, decision in standing.reached)
    assert all(each.text in told for each, _ in standing.reached[:8])


def test_a_broken_chart_is_not_positive_whoever_says_so(week):
    context = week[Slot.EVENING, -1].context
    stock = next(each for each in context.stocks if each.chart and each.chart.is_broken)
    said = {"code": stock.code, "name": stock.name, "verdict": "긍정", "score": 9, "confidence": 1, "key_evidence": ""}
    result = brief(stock, context.market).merge(None, said)
    assert (result.verdict, result.score) == ("중립", 6)
