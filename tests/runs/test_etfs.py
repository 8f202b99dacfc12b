import pyarrow as pa

from schemas.calendar import Calendar
from schemas.tables.etfs import ETF_BARS
from tasks.quality.conform import conform
from tests.support.runs import post_market, text
from warehouse import lake

HOLDINGS = "code,name,quantity,cost,stop\n069500,KODEX 200,10,100000,95000\n"


def store(home, small_market, prices):
    """`prices` are the base, low and close of the market's last days."""
    rows = [
        {"date": day, "code": "069500", "name": "KODEX 200", "product": "ETF", "base_price": base, "low": low}
        | {"open": close, "high": close, "close": close, "volume": 10**9, "value_krw": close * 10**9}
        | {"listed_shares": 10**9}
        for day, (base, low, close) in zip(small_market.days[-len(prices) :], prices, strict=True)
    ]
    rows = conform(ETF_BARS, pa.Table.from_pylist(rows))
    lake.append(home, ETF_BARS, rows, source="test", fetched_at=small_market.fetched_at, calendar=Calendar())


def line(report):
    return text(report).partition("## 근거와 세부")[2].partition("  - 보유")[0]


def test_an_etf_with_no_price_shows_its_name_and_is_not_taken_for_a_wrong_code(small_home, small_market):
    (small_home.root / "holdings.csv").write_text(HOLDINGS, encoding="utf-8")
    said = line(post_market(small_home, small_market.days[-1]))
    assert "KODEX 200" in said and "분석 대상 아님" in said and "상장폐지" not in said


def test_an_etfs_stop_is_watched_across_a_distribution_and_the_market_does_not_count_it(small_home, small_market):
    before = post_market(small_home, small_market.days[-1])
    (small_home.root / "holdings.csv").write_text(HOLDINGS, encoding="utf-8")
    # It pays 1,000 won, touches its stop, and closes limit-up on the market's largest value.
    store(small_home, small_market, [(100_000, 100_000, 100_000), (99_000, 95_000, 128_700)])
    held, sold = (post_market(small_home, day) for day in small_market.days[-2:])
    assert "보유**" in line(held) and "분석 대상 아님" in line(held)
    [sale] = sold.header.sheet.sales
    assert (sale.side, sale.shares, sale.stop, sale.verdict) == ("SELL", 10, 95_000, None)
    assert sold.header.sheet.market == before.header.sheet.market
    assert sum("KODEX" in unit.markdown for unit in sold.units.values()) == 1
    assert [gap.text for gap in sold.header.gaps] == [gap.text for gap in before.header.gaps]
