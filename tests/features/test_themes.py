from types import SimpleNamespace

import numpy as np
import pytest

from schemas.rules import DEFAULT
from tasks.features import lifecycle
from tasks.features.market_features import MarketFeatures
from tasks.features.membership import build_membership
from tasks.features.rotation import rotation
from tests.support.features import CALENDAR, EVERY_MEMBER_COUNTS, TODAY, ago, bars, panel_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LIQUID = 1_000_000
FLAT = [10_000] * 100
CLIMB = FLAT[:80] + list(range(10_100, 12_100, 100))


def members(first_digit, closes=FLAT, volume=LIQUID, **options):
    codes = [f"{first_digit}000{n}0" for n in (1, 2, 3)]
    return {code: bars(closes, code, spread=0, volume=volume, **options) for code in codes}


def survey(stocks, **themes):
    view = SimpleNamespace(calendar=CALENDAR, panel=lambda *_: panel_of(*stocks.values()), snapshot=lambda _: None)
    return MarketFeatures(view, TODAY, TODAY, themes, EVERY_MEMBER_COUNTS).survey(TODAY)


def test_non_themes_and_small_themes_are_dropped_and_the_users_own_are_added():
    rows = [
        SimpleNamespace(theme=theme, code=code)
        for theme, codes in {"코스닥 대표주": "123", "둘": "12", "로봇": "12"}.items()
        for code in codes
    ]
    snapshot = SimpleNamespace(rows=rows, date=TODAY, hindsight=False)
    assert build_membership(snapshot, {"로봇": ["3"]}, DEFAULT.themes).members == {"로봇": ("1", "2", "3")}


def test_comp_grades_and_ranks_of_a_rising_and_a_flat_theme():
    rising, flat = members(1, CLIMB), members(2)
    up, level = survey(rising | flat, up=list(rising), level=list(flat)).themes.themes.values()
    assert (up.comp, up.grade, up.lifecycle, up.rs_rank) == (100, "LEADING", "LEADING", 1)
    assert (level.comp, level.grade, level.lifecycle, level.rs_rank) == (40, None, None, 2)
    assert (up.r20_pct, up.share_pct) == pytest.approx((20, 100 * 12 / 22))


def test_a_shared_stock_is_split_and_a_giant_counts_on_neither_side():
    stocks = members(1) | members(2) | {"005930": bars(FLAT, "005930", volume=1000 * LIQUID)}
    themes = survey(stocks, one=[*members(1), "005930"], other=[*members(2), "100010"]).themes.themes
    assert (themes["one"].share_pct, themes["other"].share_pct) == pytest.approx((100 * 2.5 / 6, 100 * 3.5 / 6))


def test_a_first_day_is_left_out_of_a_themes_return():
    stocks = members(1, [*FLAT, 10_100]) | {"100040": bars([40_000], "100040", base_price=10_000)}
    assert survey(stocks, one=list(stocks)).themes.themes["one"].return_pct == 1


@pytest.mark.parametrize(("own_volume", "group"), [(6, "up"), (7, "overlap")])
def test_a_theme_folds_when_half_its_value_is_a_higher_ones(own_volume, group):
    rising = members(1, CLIMB, value_krw=12 * 10**9)
    own = dict(list(members(2, value_krw=own_volume * 10**9).items())[:2])
    found = survey(rising | own, up=list(rising), overlap=[*own, "100010"]).themes.themes["overlap"]
    assert found.group == group


@pytest.mark.parametrize(
    ("code", "closes", "changes", "leads"),
    [
        ("100040", CLIMB, {}, True),
        ("100045", CLIMB, {}, False),
        ("100040", CLIMB[-59:], {}, False),
        ("100040", CLIMB[-60:], {}, True),
        ("100040", CLIMB, {"listed_shares": 8_333_333}, False),
        ("100040", CLIMB, {"value_krw": 4_999_999_999, "at": {0: {"value_krw": 10**12}}}, False),
        ("100040", CLIMB, {"value_krw": 5_000_000_000, "at": {0: {"value_krw": 10**12}}}, True),
    ],
)
def test_the_most_traded_leads_if_common_seasoned_large_and_liquid(code, closes, changes, leads):
    rising = members(1, CLIMB) | {code: bars(closes, code, spread=0, volume=2 * LIQUID, **changes)}
    [group] = survey(rising | members(2), up=list(rising), level=list(members(2))).themes.leading
    assert (group.leader_code == code) == leads


def test_a_leader_whose_theme_has_collapsed_is_a_falling_leader():
    fallen, flat = members(1, [*CLIMB, 9000, 9000, 9000]), members(2, FLAT + FLAT[:3])
    board = survey(fallen | flat, fallen=list(fallen), level=list(flat)).themes
    [leader] = board.falling
    assert (leader.code, leader.last_led, leader.days_led, leader.off_peak_pct) == ("100010", ago(3), 20, -25)
    assert (board.themes["fallen"].grade, board.themes["fallen"].lifecycle) == ("COOLING", "COOLING")


@pytest.mark.parametrize(
    ("last", "falls"),
    [({"close": 11_500}, False), ({"close": 11_000}, True), ({"close": 12_100, "high": 15_000}, False)],
)
def test_a_cooled_themes_leader_is_not_falling_at_or_near_its_high(last, falls):
    cooled, flat = members(1, [*CLIMB, 9000, 9000, 9000]), members(2, FLAT + FLAT[:3])
    cooled["100010"] = bars([*CLIMB, 11_000, 11_000, last["close"]], "100010", spread=0, volume=LIQUID, at={0: last})
    board = survey(cooled | flat, cooled=list(cooled), level=list(flat)).themes
    assert board.themes["cooled"].grade == "COOLING"
    assert [each.code for each in board.falling] == ["100010"] * falls


def test_sixty_days_are_too_few_for_any_theme():
    assert survey(members(1, FLAT[:60]), one=list(members(1))).themes.themes == {}
    assert survey(members(1, FLAT[:61]), one=list(members(1))).themes.themes


def test_movers_count_breadth_and_name_a_first_anomaly():
    spike = {0: {"value_krw": 50 * 10**9}}
    stocks = members(1, [*FLAT, 10_700], at=spike) | members(2, [*FLAT, 10_000])
    stocks["100020"] = bars([*FLAT, 10_690], "100020", volume=LIQUID, at=spike)
    stocks["100030"] = bars([*FLAT, 10_700], "100030", volume=LIQUID, at={0: {"value_krw": 50 * 10**9 - 1}})
    movers = survey(stocks).movers
    assert (movers.advancing, movers.declining, movers.breadth_pct) == (3, 0, 50)
    assert [each.code for each in movers.anomalies] == ["100010"]
    assert [(each.mover.code, each.kind) for each in movers.shifts] == [(code, "급변") for code in members(1)]


# A day each: quiet, a burst, accelerating, graded LEADING, strong, and strong at a level that is 10% lower.
_DAYS = {".": (40, 1, 100), "b": (40, 1, 100), "a": (60, 1.3, 100), "L": (80, 1, 100), "s": (60, 1, 100)}
_DAYS |= {"d": (60, 1, 90), "r": (60, 1.3, 80)}


@pytest.mark.parametrize(
    ("days", "stages"),
    [
        (".b......", ".EEEEE.."),
        ("b..b......", "EEEEEEEE.."),
        ("ba.a", "EEEE"),
        ("baas", "EEAA"),
        ("aaa", ".EA"),
        ("baaLLL", "EEAAAL"),
        ("LLLLL", "..EAL"),
        ("baa.s..", "EEAAAAC"),
        ("baadd", "EEAAC"),
        ("baa..rrrr", "EEAACCRRR"),
        ("baa" + "." * 22, "EEAA" + "C" * 20 + "."),
    ],
)
def test_the_lifecycle_moves_one_step_a_day(days, stages):
    comp, accel, level = np.array([_DAYS[day] for day in days], float).T[:, :, None]
    letters = np.array(list(days))[:, None]
    strength = SimpleNamespace(
        comp=comp, accel=accel, level=level, surging_members=3.0 * (letters == "b"), above_ma20_pct=np.ones_like(comp)
    )
    found = lifecycle.replay(strength, slice(None), letters == "L", DEFAULT.themes)
    assert "".join(".EALCR"[stage] for stage in found[:, 0]) == stages


def test_rotation_compares_ten_days_with_thirty():
    found = rotation([100.0] * 38 + [200.0], [50.0] * 39)
    assert found.ratio == pytest.approx(100 * 110 / (3100 / 30))
    assert found.momentum == pytest.approx(1000 * found.ratio / (900 + found.ratio))
    assert found.quadrant == "Leading"
    assert rotation([100.0] * 38, [50.0] * 39) is None
    assert rotation([np.nan] + [100.0] * 38, [50.0] * 39) is None


@pytest.mark.parametrize(("days_ago", "at_high"), [(249, False), (250, True)])
def test_a_new_high_is_above_every_close_of_250_days(days_ago, at_high):
    closes = [*[10_000] * 259, 11_000]
    closes[-1 - days_ago] = 11_000
    movers = survey({"100010": bars(closes, volume=LIQUID), "100020": bars(closes[-100:], "100020")}).movers
    assert [each.code for each in movers.new_highs] == ["100010"] * at_high
    assert [each.code for each in movers.gainers] == ["100010"]
