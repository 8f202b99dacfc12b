"""The report's message to the phone."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from schemas.orders import Fold
from schemas.settings import NotifySettings
from tasks.notify.channels import _parts, open_channels
from tasks.notify.messages import correction, report_message
from tests.support.orders import row, sheet, story

[TELEGRAM] = open_channels(NotifySettings(urls=["tgram://123456789:abcdefg_hijklmnop/12345"]))


def test_the_message_goes_from_sales_to_buys_checks_news_and_the_rest():
    rows = row("SELL"), row("BUY", name="다라"), row("CHECK", name="마바", reason="거래정지; 수급 미확인"), row("HOLD")
    health = Fold(label="자료 상태", text="빠진 자료 없음")
    _, body = report_message(sheet(*rows, news=[story("수주", "https://a.example/1")], folds=[health]))
    assert body.splitlines() == [
        "매도 1 · 매수 1 · 확인 1 · 새 소식 1",
        "• 매도 가나 40주 · 시장가(종가 10,000원) · 손절 9,500원 · 05-15 09:00 시가 — 05-14 손절가 9,500원 도달",
        "• GO 매수 다라 40주 · 매수 상한 10,000원 · 손절 9,500원 · 목표 12,000원 · 05-15 09:00 시가",
        "• 확인 필요 마바 10,000원 · 거래정지",
        "• 보유 가나 뉴스: 수주",
        "  https://a.example/1",
        "• 내 보유: 1종목 주문 없음",
        "• 자료 상태: 빠진 자료 없음",
    ]


@settings(max_examples=25)
@given(st.integers(0, 150), st.integers(0, 40), st.integers(0, 40), st.booleans())
@example(500, 40, 40, True)
@example(50, 3, 40, False)
def test_any_book_fits_one_telegram_message_and_every_order_is_given_or_counted(sales, buys, others, partial):
    rows = [row(side, name=f"S&P 종목{n}") for side, count in (("SELL", sales), ("BUY", buys)) for n in range(count)]
    rows += [row("CHECK", reason="긴 이유 " * 40)] * others
    news = [story("긴 제목 " * 20, f"https://a.example/{'x' * 300}")] * others
    title, body = correction(*report_message(sheet(*rows, news=news, warnings=["오 류 " * 300] * partial)))
    assert len(_parts(TELEGRAM.service, title, body, None)) == 1
    left_out = {kind: int(count) for kind, count in re.findall(r"(\w+) (\d+)건", body.partition("※")[2])}
    assert body.count("• 매도 ") + left_out.get("매도", 0) == sales
    assert body.count("매수 상한 10,000원 · 손절 9,500원") + left_out.get("매수", 0) == buys
    assert "매도" not in left_out or (sales > 50 and "• GO" not in body)


def test_a_withdrawn_go_is_counted_apart_and_a_watched_stocks_plan_follows_its_reason():
    assert sheet(row("WITHDRAWN"), row("CHECK")).counts == "매도 0 · 매수 0 · 취소 1 · 확인 1 · 새 소식 0"
    watched = row("WATCH", verdict="WAIT", reason="촉매 선반영", plan="매수권 10,000원 이하")
    assert watched.brief == "10,000원 · WAIT · 촉매 선반영 · 매수권 10,000원 이하"
