from datetime import date

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from schemas.errors import UsageError
from schemas.tables.abroad import GLOBAL_PRICES
from tasks.fund.files import PRESETS, create_fund, fund_file
from tasks.fund.leaderboard import leaderboard, overlaps, spearman
from tests.fund.helpers import DAYS, LATER, allocation, backfill, by_model, create, store_closes
from tests.support.lake import put
from tests.support.model_server import point


def test_a_fund_of_equal_weights_equals_the_baseline_with_opens_too(home):
    random = np.random.default_rng(0)
    closes, opens = ({name: 100 + random.normal(0, 3, 9) for name in ("AAA", "BBB", "^GSPC")} for _ in range(2))
    store_closes(home, closes, opens=opens)
    create(home)  # With under ten days of prices the rule analyst has no tilt.
    backfill(home, DAYS[0], DAYS[8])
    (board,) = leaderboard(home, players=500).boards
    equal, index, cash = board.baselines
    assert board.standings[0].curve_pct == pytest.approx(equal.curve_pct, abs=1e-9)
    assert index.metrics.return_pct == pytest.approx(100 * (closes["^GSPC"][-1] / opens["^GSPC"][1] - 1))
    assert cash.metrics.return_pct == 0 and board.standings[0].book == "replay"
    (later,) = leaderboard(home, first=DAYS[3], players=500).boards
    assert later.days == DAYS[3:9]
    assert later.baselines[1].metrics.return_pct == pytest.approx(100 * (closes["^GSPC"][-1] / closes["^GSPC"][3] - 1))


def test_delay_citations_validity_and_cost_have_their_known_values(home, server):
    store_closes(home, {"AAA": [10, 10, 10, 20], "BBB": [10, 10, 10, 5]})
    news = allocation(BBB=1) | {"reason": [point("뉴스는 없다.", ("a1_held", "AAA", "+"))]}
    server.queue(allocation(BBB=1), "rubbish", allocation(AAA=1), news, *["rubbish"] * 3)
    create(home, **by_model(server, usd_per_million_input=10, usd_per_million_output=50))
    backfill(home, DAYS[0], DAYS[3])
    (fund,) = leaderboard(home, players=500).boards[0].standings
    # It switched to AAA just in time: +100% where a day's delay would have lost 50%.
    assert fund.delay_deltas_pct == {1: pytest.approx(-150), 2: None, 4: None, 8: None, 16: None}
    assert fund.cites_pct == pytest.approx({"position": 100 / 3, "price": 200 / 3, "news": 0})
    assert (fund.valid_pct, fund.valid_at_once_pct, fund.failed_days) == (75, 50, 1)
    assert fund.effort.cost_usd == pytest.approx(7 * (100 * 10 + 20 * 50) / 1e6)


def test_models_are_ranked_and_correlated_with_a_given_ranking(home, server):
    store_closes(home, {"AAA": [10, 10, 12], "BBB": [5, 5, 5]})
    shares = {"low": 0.1, "mid": 0.5, "top": 0.9}
    server.script = lambda request: allocation(AAA=(share := shares[request.body["model"]]), CASH=1 - share)
    for model in shares:
        create(home, f"by-{model}", **by_model(server) | {"model": model})
        backfill(home, DAYS[0], DAYS[2], f"by-{model}")
    found = leaderboard(home, ranking=["top", "low", "mid"], players=500)
    assert [each.model for each in found.boards[0].standings] == ["top", "mid", "low"]
    assert [(each.entrants, each.spearman) for each in found.correlations] == [(3, pytest.approx(0.5))]
    with pytest.raises(UsageError, match="Did you mean 'top'"):
        leaderboard(home, ranking=["tops"], players=1)


def test_spearman_shares_tied_ranks_and_has_no_answer_for_too_few():
    assert spearman([1, 2, 2, 9], [1, 2, 3, 4]) == pytest.approx(0.9**0.5)
    assert spearman([1, 2], [1, 2]) is None and spearman([1, 1, 1], [1, 2, 3]) is None


def test_on_the_papers_49_days_equal_weight_matches_pandas(home, shared, server):
    preset, first, last = PRESETS["livetradebench"] | {"fee_pct": 0}, date(2025, 8, 18), date(2025, 10, 24)
    wanted = [("symbol", "in", preset["assets"]), ("date", ">=", date(2025, 1, 1))]
    rows = pq.read_table(shared / "market" / "global_prices.parquet", filters=wanted).to_pylist()
    put(home, rows, GLOBAL_PRICES, LATER)
    closes = pd.DataFrame(rows).pivot(index="date", columns="symbol", values="close").loc[first:last]
    expected_pct = 100 * ((1 + closes.iloc[1:].pct_change().mean(axis=1).fillna(0)).prod() - 1)
    equal = allocation(**dict.fromkeys(preset["assets"], 0.0667))
    server.script = lambda _: equal
    funds = {"allocator": {}, "committee": {"manager": "committee"}, "scripted": by_model(server)}
    for name, own in funds.items():
        create_fund(home, name, preset | own)
        days = backfill(home, first, last, name)
        assert len(days) == 49 and not any(day.failures for day in days)
    assert 100 * (days[-1].value / 100_000 - 1) == pytest.approx(expected_pct, abs=1e-9)
    (board,) = leaderboard(home, ["scripted"], players=500).boards
    assert board.baselines[0].metrics.return_pct == pytest.approx(expected_pct)
    assert board.standings[0].metrics.win_rate_pct == board.baselines[0].metrics.win_rate_pct == 62.5


def test_funds_with_different_days_are_compared_on_those_they_share_and_a_bad_file_stops_none(home):
    store_closes(home, {"AAA": [10, 10, 10, 10, 20, 30], "BBB": [10, 10, 10, 10, 20, 30]})
    for name, first, last in (("early", 0, 4), ("late", 2, 5)):
        create(home, name)
        backfill(home, DAYS[first], DAYS[last], name)
    fund_file(home, "bad").write_text("market = ", encoding="utf-8")
    found = leaderboard(home, players=200)
    (shared,) = found.on_shared_days
    assert (len(found.boards), shared.days, list(found.unreadable)) == (2, DAYS[2:5], ["bad"])
    assert {each.fund: each.metrics.return_pct for each in shared.standings} == pytest.approx(
        {"early": 100, "late": 100}
    )


@pytest.mark.parametrize(
    ("spans", "shared"),
    [([(0, 9), (2, 9), (4, 7)], [(4, 7)]), ([(0, 9), (0, 3), (6, 9)], [(0, 3), (6, 9)]), ([(0, 3), (3, 9)], [])],
)
def test_shared_days_are_those_of_the_most_funds_that_overlap(spans, shared):
    assert overlaps([(DAYS[a], DAYS[b]) for a, b in spans]) == [(DAYS[a], DAYS[b]) for a, b in shared]
