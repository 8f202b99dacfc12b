"""The pages of stocks, themes and limit-ups."""

import html
import re

from schemas.slots import Slot


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def chart_days(page):
    return re.findall(r'<div tabindex="-1"><p><b>([\d-]+)</b>', page)


def test_a_stock_is_found_by_code_by_name_and_by_a_near_name(played, viewer):
    code = played.cast["held"]
    name = played.reports[played.days[-1], Slot.EVENING].context.market.names[code]
    for typed in (code, f"A{code}", f"{code}.KS", f" {name} "):
        assert viewer.get("/stocks", params={"q": typed}).headers["location"] == f"/stocks/{code}"
    assert f'href="/stocks/{code}"' in viewer.get("/stocks", params={"q": f"{name}쀍"}).text


def test_a_stock_page_shows_the_verdict_its_rules_and_their_remedies(played, viewer):
    decision = played.reports[played.days[-1], Slot.EVENING].decisions.stocks[played.cast["waiting"]]
    page = viewer.get(f"/stocks/{decision.code}").text
    assert decision.verdict.reasons
    for reason in decision.verdict.reasons:
        assert reason.rule in page and f"바뀌려면: {reason.remedy}" in page
    assert "지난 날" not in page


def test_a_past_day_is_marked_has_no_forms_and_its_chart_stops_there(played, viewer):
    day = played.days[0]
    page = viewer.get(f"/stocks/{played.cast['waiting']}?date={day}").text
    assert "지난 날의 화면" in page and 'method="post"' not in page
    assert (len(chart_days(page)), chart_days(page)[-1]) == (60, str(day))


def test_follow_ups_of_limit_ups_are_those_of_the_report(played, viewer):
    board = played.reports[played.days[-1], Slot.EVENING].context.market.survey.limit_ups
    text = words(viewer.get("/limit-ups").text)
    assert board.aftermath
    for each in board.aftermath:
        assert re.search(rf"D\+{each.horizon} 표본 부족 {each.count} \S+ .{abs(each.from_open_pct):.2f}%", text)
