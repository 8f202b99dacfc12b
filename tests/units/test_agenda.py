"""What comes next and what a company does, as the reports print them."""

import pytest

from schemas.facts import plain
from schemas.home import Home
from schemas.slots import Slot
from tasks.demo.home import furnish
from tests.support.runs import play


@pytest.fixture(scope="module")
def unit(small_market, tmp_path_factory):
    """Of the day on which a holding's bonus issue is put off, at 14:00."""
    home, day = Home(tmp_path_factory.mktemp("agenda")), small_market.days[-3]
    furnish(home, small_market)
    reports = play(home, day)
    return lambda slot, name: plain(reports[day, slot].units[name].markdown)


def test_the_users_stocks_lead_and_a_date_that_is_put_off_moves_between_two_reports(unit):
    morning, evening = (
        unit(*each).partition("## 다음 일정")[2] for each in ((Slot.MORNING, "mo7"), (Slot.EVENING, "ev3"))
    )
    before, after = (f"{day} **여울휘금융**: 무상증자 권리락" for day in ("2026-05-18 (월)", "2026-05-26 (화)"))
    assert before in morning and after not in morning
    assert after in evening and before not in evening
    assert morning.index(before) < morning.index("2026-05-14 (목) KOSPI200 옵션 만기")
    assert "주식분할 신주 상장" in morning and "주식분할" not in evening
    assert "21:30 미국 소비자물가지수" in evening and "법정 제출 기한" in evening


def test_each_card_quotes_the_business_and_the_reason_and_dates_its_next_catalyst(unit, small_market):
    cards = unit(Slot.POST_MARKET, "5").split("\n### ")[1:]
    assert any("편입 사유: “" in card for card in cards)
    for card in cards:
        assert f"주력으로 영위함.” (가상기업정보, {small_market.days[0]} 기준)" in card and "설립" not in card
        assert "편입 사유: “" in card or "(업종)" in card.splitlines()[0]
        assert "구조적 경쟁력 [미확인]" not in card and "- 다음 촉매: 2026-" in card
