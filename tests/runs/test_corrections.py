import pyarrow as pa

from schemas.calendar import Calendar, in_seoul
from schemas.tables.korea import BARS
from tasks.notify.messages import report_message
from tasks.quality.conform import conform
from tests.support.runs import play
from warehouse import lake
from warehouse.as_of import History


def test_the_evening_withdraws_a_sale_on_a_wrong_low_and_says_that_it_is_a_correction(small_home, small_market):
    day, calendar = small_market.days[-1], Calendar()
    rows = History(small_home, calendar).as_of(small_market.fetched_at).table(BARS, day, day).to_pylist()
    bar = max(rows, key=lambda row: row["value_krw"])
    bar, stop = {name: bar[name] for name in BARS.column_names}, bar["low"] // 2
    for low, at in ((stop, in_seoul(day, 16)), (bar["low"], in_seoul(day, 20, 29))):
        rows = conform(BARS, pa.Table.from_pylist([bar | {"low": low}]))
        lake.append(small_home, BARS, rows, source="test", fetched_at=at, calendar=calendar)
    held = f"code,quantity,cost,stop\n{bar['code']},10,{bar['close']},{stop}\n"
    (small_home.root / "holdings.csv").write_text(held, encoding="utf-8")
    _, closing, evening = play(small_home, day).values()
    assert [each.decisions.book.holdings[0].action == "SELL" for each in (closing, evening)] == [True, False]
    title, body = report_message(evening.header.sheet)
    assert title.startswith("정정: ") and "신호 취소" in body
    assert "정정" not in report_message(closing.header.sheet)[0]
