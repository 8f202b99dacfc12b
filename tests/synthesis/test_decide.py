from datetime import date
from math import nextafter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.rules import DEFAULT, STRICT
from schemas.verdicts import RANK
from tasks.synthesis.decide import synthesize
from tasks.synthesis.table import CAPS
from tests.support.analyses import FIELDS, analysis

NEGATIVE = {"verdict": "부정", "score": 3}
NEUTRAL = {"verdict": "중립", "score": 5}
PEAK = {"at_peak_signal": True}
TEMPORARY = {"structural_grade": "temporary"}

TABLE = [
    ({}, "GO", "full", []),
    ({"chart": None}, "NO_VERDICT", None, ["NO_CHART", "MISSING_DOMAIN", "G1", "G2"]),
    ({"chart": NEGATIVE, "flow": NEUTRAL}, "PASS", None, ["VETO_CHART"]),
    ({"chart": {"rr_ratio": 1.5}}, "GO", "full", []),
    ({"chart": {"rr_ratio": nextafter(1.5, 0)}}, "PASS", None, ["VETO_RR", "G2"]),
    ({"chart": {"rr_ratio": 0}}, "PASS", None, ["VETO_RR", "G2"]),
    ({"chart": {"rr_ratio": None, "stop_too_far": True}}, "PASS", None, ["VETO_RR", "G2"]),
    ({"chart": {"stop_too_far": True}}, "PASS", None, ["VETO_RR", "G2"]),
    ({"chart": {"rr_ratio": None}}, "WAIT", None, ["G2"]),
    ({"fundamentals": {"red_flag": True}}, "WAIT", None, ["VETO_RED_FLAG"]),
    ({"environment": {"bond_equity_conflict": "severe"}}, "WAIT", None, ["X1"]),
    ({"environment": {"bond_equity_conflict": "mild", "crowding": "moderate"}}, "GO", "full", []),
    ({"environment": {"crowding": "high"}}, "GO", "full", ["X2"]),
    ({"material": {"priced_in": "yes"}}, "WAIT", None, ["X3"]),
    ({"material": {"priced_in": "partial"}, "environment": {"crowding": "high"}}, "GO", "full", ["X2"]),
    ({"chart": NEGATIVE}, "PASS", None, ["VETO_CHART", "X4"]),
    ({"flow": NEGATIVE}, "WAIT", None, ["FLOW_NEGATIVE", "X4"]),
    ({"flow": NEUTRAL}, "GO", "full", []),
    ({"fundamentals": NEGATIVE}, "WAIT", None, ["X5"]),
    ({"fundamentals": NEGATIVE, "material": NEUTRAL}, "GO", "full", []),
    ({"flow": {"positioning_extreme": True}}, "GO", "half", ["X6"]),
    ({"material": {"priced_in": "yes"}, "environment": {"crowding": "high"}}, "WAIT", None, ["X3", "X7", "X2"]),
    ({"chart": PEAK}, "WAIT", None, ["G1"]),
    ({"chart": {"at_peak_signal": None}}, "WAIT", None, ["G1"]),
    ({"material": {"structural_grade": "semi_structural"}}, "GO", "full", []),
    ({"material": TEMPORARY}, "WAIT", None, ["G3"]),
    ({"material": {"structural_grade": None}}, "WAIT", None, ["G3"]),
    ({"flow": {"dual_buy": False}}, "GO", "full", []),
    ({"flow": {"pattern": "혼조"}}, "GO", "full", []),
    ({"flow": {"pattern": "추격", "dual_buy": False}}, "WAIT", None, ["G4"]),
    ({"flow": {"pattern": None, "dual_buy": None}}, "WAIT", None, ["G4"]),
    ({"flow": {"pattern": "폭탄"}}, "WAIT", None, ["FLOW_NEGATIVE"]),
    ({"material": NEGATIVE}, "WAIT", None, ["MATERIAL_NEGATIVE"]),
    ({"environment": NEGATIVE}, "GO", "full", []),
    ({"material": {"bad_results": "적자전환"}}, "WAIT", None, ["BAD_RESULTS"]),
    ({"material": {"news_missing": True}}, "WAIT", None, ["UNKNOWN_NEWS"]),
    ({"material": {"results_unknown": "실적 수치 미확인"}}, "WAIT", None, ["UNKNOWN_RESULTS"]),
    ({"chart": {"heat": 8}}, "GO", "full", []),
    ({"chart": {"heat": 9}}, "GO", "half", ["HEAT_HALF"]),
    ({"chart": {"heat": 10}}, "WAIT", None, ["HEAT"]),
    ({"chart": {"heat_missing": True}}, "WAIT", None, ["UNKNOWN_HEAT"]),
    ({"desk": {"ineligible": True}}, "PASS", None, ["INELIGIBLE"]),
    ({"desk": {"sell_signal": True}}, "PASS", None, ["SELL_SIGNAL"]),
    ({"desk": {"cooling_off_until": date(2026, 5, 21)}}, "WAIT", None, ["STOPPED_OUT"]),
    ({"chart": {"halted": True}}, "WAIT", None, ["HALTED"]),
    ({"chart": {"bars_missing": True}}, "WAIT", None, ["BARS_MISSING"]),
    ({"environment": {"themes_missing": True}}, "WAIT", None, ["THEMES_MISSING"]),
    ({"environment": None}, "WAIT", None, ["MISSING_DOMAIN"]),
    ({"fundamentals": None}, "WAIT", None, ["MISSING_DOMAIN"]),
    ({"environment": {"author": "fallback"}}, "WAIT", None, ["FALLBACK"]),
    ({"every": {"author": "rule"}}, "GO", "full", []),
    ({"material": {"priced_in": None}}, "WAIT", None, ["UNKNOWN_PRICED_IN"]),
    ({"environment": {"bond_equity_conflict": None}}, "WAIT", None, ["UNKNOWN_CONFLICT"]),
    ({"fundamentals": {"red_flag": None}}, "WAIT", None, ["UNKNOWN_RED_FLAG"]),
    ({"flow": {"positioning_extreme": None}}, "GO", "full", ["UNKNOWN_POSITIONING"]),
    (
        {"fundamentals": {"red_flag": None}, "flow": {"positioning_extreme": True}},
        "WAIT",
        None,
        ["UNKNOWN_RED_FLAG", "X6"],
    ),
]
STRICT_TABLE = [
    ({"material": {"freshness": "Stale"}}, "WAIT", None, ["STALE_MATERIAL"]),
    ({"material": {"catalyst_grade": "D"}}, "WAIT", None, ["WEAK_MATERIAL"]),
    ({"environment": {"theme_lifecycle": "COOLING"}}, "WAIT", None, ["COOLING"]),
    ({"environment": {"macro_regime": "risk_off"}}, "GO", "half", ["RISK_OFF"]),
    ({"every": {"score": 5}}, "WAIT", None, ["SCORE"]),
    ({"every": {"score": 4}}, "WAIT", None, ["SCORE"]),
    ({"every": {"score": 4, "confidence": 0.99}}, "PASS", None, ["SCORE"]),
]


def outcome(changes, rules=DEFAULT, **options):
    verdict = synthesize(analysis(**changes), rules, **options)
    assert all(each.text and each.remedy for each in verdict.reasons)
    return verdict.verdict, verdict.size, [each.rule for each in verdict.reasons]


@pytest.mark.parametrize(("changes", "call", "size", "fired"), TABLE)
def test_each_line_of_the_table_gives_its_verdict_and_names_its_rules(changes, call, size, fired):
    assert outcome(changes) == (call, size, fired)


@pytest.mark.parametrize(("changes", "call", "size", "fired"), STRICT_TABLE)
def test_a_strict_extra_binds_only_under_the_strict_set(changes, call, size, fired):
    assert outcome(changes, STRICT) == (call, size, fired)
    assert outcome(changes) == ("GO", "full", [])


def test_every_declared_rule_has_a_line_above():
    assert {cap.rule for cap in CAPS} <= {rule for *_, fired in TABLE + STRICT_TABLE for rule in fired}


@pytest.mark.parametrize(
    ("unmet", "score", "call"),
    [(0, 1.2, "GO"), (0, 1.19, "WAIT"), (0, 0.8, "WAIT"), (0, 0.79, "PASS"), (1, 8, "WAIT"), (1, 1.0, "WAIT"),
     (1, 0.9, "WAIT"), (1, 0.79, "PASS"), (2, 8, "WAIT"), (2, 0.8, "WAIT"), (2, 0.79, "PASS")],
)  # fmt: skip
def test_the_matrix_turns_exactly_at_its_thresholds(unmet, score, call):
    changes = dict([("chart", PEAK), ("material", TEMPORARY)][:unmet])
    verdict = synthesize(analysis(every={"score": 10, "confidence": round(score / 10, 3)}, **changes), DEFAULT)
    assert (verdict.verdict, verdict.weighted_score) == (call, score)


def test_a_score_of_exactly_the_threshold_passes_where_floats_fall_short():
    assert 2 * 0.6 * 0.25 + 3 * 0.6 * 0.2 + 6 * 0.6 * 0.15 < 1.2
    scores = {"chart": {"score": 2}, "material": {"score": 3}, "fundamentals": {"score": 6}}
    assert outcome({"every": {"score": 0, "confidence": 0.6}} | scores) == ("GO", "full", [])


def test_the_score_weighs_each_domain_and_a_missing_one_adds_nothing():
    changes = {domain: {"score": n, "confidence": 0.5} for domain, n in zip(FIELDS, (10, 8, 6, 4, 2), strict=True)}
    assert synthesize(analysis(**changes), DEFAULT).weighted_score == 3.3
    assert synthesize(analysis(**changes | {"flow": None}), DEFAULT).weighted_score == 2.3


@pytest.mark.parametrize("cap", [{"fundamentals": {"red_flag": True}}, {"material": {"priced_in": "yes"}}])
def test_a_cap_never_lifts_a_pass(cap):
    assert outcome({"every": {"confidence": 0.05}} | cap)[0] == "PASS"


def test_a_ceiling_lowers_but_never_lifts():
    assert outcome({}, ceiling="WAIT") == ("WAIT", None, ["CEILING"])
    assert outcome({"chart": PEAK}, ceiling="PASS") == ("PASS", None, ["CEILING", "G1"])
    assert outcome({"chart": PEAK}, ceiling="WAIT") == outcome({"chart": PEAK}, ceiling="GO") == ("WAIT", None, ["G1"])


@pytest.mark.parametrize(("rr_ratio", "text"), [(1.234, "R:R 1.23 < 1.5"), (1.4996, "R:R 1.4996 < 1.5")])
def test_a_failing_figure_is_never_printed_as_a_passing_one(rr_ratio, text):
    assert synthesize(analysis(chart={"rr_ratio": rr_ratio}), DEFAULT).summary == text


def test_bad_news_is_named_as_such_and_not_by_its_grade():
    material = TEMPORARY | {"catalyst_grade": "B", "catalyst_is_bad": True}
    assert synthesize(analysis(material=material), DEFAULT).summary == "재료가 악재"


BAD = TEMPORARY | {"verdict": "부정", "score": 2, "catalyst_is_bad": True}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"material": BAD}, ["재료가 악재 (2점)"]),
        ({"material": BAD | {"priced_in": "yes"}}, ["재료가 악재 (2점)"]),
        ({"material": TEMPORARY | {"catalyst_grade": "D"}}, ["뚜렷한 재료 없음"]),
        ({"material": TEMPORARY | {"catalyst_grade": "D", "priced_in": "yes"}}, ["뚜렷한 재료 없음"]),
        ({"material": TEMPORARY | NEGATIVE | {"catalyst_grade": "D"}}, ["뚜렷한 재료 없음 (3점)"]),
        ({"material": TEMPORARY | {"catalyst_grade": "C"}}, ["재료 일시적 (C급)"]),
        ({"material": {"priced_in": "yes"}, "environment": {"crowding": "high"}}, ["과밀·선반영 동시"]),
        ({"chart": None}, ["판정불가: 차트 없음"]),
        ({"fundamentals": {"red_flag": None, "red_flag_lacks": "시장경보"}}, ["시장경보 미확인"]),
    ],
)
def test_each_cause_is_given_once_and_by_its_own_name(changes, said):
    reasons = synthesize(analysis(**changes), DEFAULT).distinct_blockers
    assert [each.text for each in reasons if each.rule != "SCORE"] == said


# Best first. The material's stance skips 중립, the one step that X5 rewards by definition.
LADDERS = {
    ("chart", "verdict"): ["긍정", "중립", "부정"],
    ("chart", "rr_ratio"): [3, 1.5, None, 1.49],
    ("chart", "at_peak_signal"): [False, None, True],
    ("chart", "stop_too_far"): [False, True],
    ("chart", "heat"): [1, 9, 10],
    ("chart", "heat_missing"): [False, True],
    ("chart", "halted"): [False, True],
    ("chart", "bars_missing"): [False, True],
    ("flow", "verdict"): ["긍정", "중립", "부정"],
    ("flow", "pattern"): ["매집", "혼조", None, "폭탄"],
    ("flow", "dual_buy"): [True, None, False],
    ("flow", "positioning_extreme"): [False, None, True],
    ("material", "verdict"): ["긍정", "부정"],
    ("material", "structural_grade"): ["structural", "semi_structural", None, "temporary"],
    ("material", "priced_in"): ["no", "partial", None, "yes"],
    ("material", "freshness"): ["Fresh", "Aging", None, "Stale"],
    ("material", "catalyst_grade"): ["S", "C", None, "D"],
    ("fundamentals", "verdict"): ["긍정", "중립", "부정"],
    ("fundamentals", "red_flag"): [False, None, True],
    ("environment", "bond_equity_conflict"): ["none", "mild", None, "severe"],
    ("environment", "crowding"): ["low", None, "high"],
    ("environment", "theme_lifecycle"): ["LEADING", None, "COOLING"],
    ("environment", "macro_regime"): ["risk_on_growth", None, "risk_off"],
    **{(domain, "score"): [10, 5, 1, 0] for domain in FIELDS},
    **{(domain, "confidence"): [1, 0.5, 0.1, 0] for domain in FIELDS},
    **{(domain, "author"): ["model", "fallback"] for domain in FIELDS},
}


def standing(steps, rules, missing=None):
    changes = {domain: {} for domain in FIELDS}
    for (domain, field), ladder in LADDERS.items():
        changes[domain][field] = ladder[min(steps.get((domain, field), 0), len(ladder) - 1)]
    verdict = synthesize(analysis(**changes | ({missing: None} if missing else {})), rules)
    return RANK[verdict.verdict], {None: 0, "half": 1, "full": 2}[verdict.size]


@settings(max_examples=100)
@given(
    st.dictionaries(st.sampled_from(list(LADDERS)), st.integers(1, 3), max_size=12), st.sampled_from([DEFAULT, STRICT])
)
def test_a_worse_or_missing_input_never_improves_the_verdict_or_the_size(steps, rules):
    before = standing(steps, rules)
    for key in LADDERS:
        assert standing(steps | {key: steps.get(key, 0) + 1}, rules) <= before
    for domain in FIELDS:
        assert standing(steps, rules, missing=domain) <= before


def test_no_reason_speaks_of_bad_news_or_missing_flows_where_there_are_none():
    verdict = synthesize(analysis(material=NEGATIVE, flow={"pattern": None, "dual_buy": True}), DEFAULT)
    assert [each.remedy for each in verdict.blockers] == ["새 촉매"]
    assert verdict.conditions[3].evidence == "수급 패턴 미확인, 동반 매수 있음"
