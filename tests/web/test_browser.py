import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from schemas.slots import Slot
from tasks.report.html import page_of
from tests.support.runs import post_market

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
PHONE, DESK = {"width": 390, "height": 844}, {"width": 1440, "height": 900}
CUT_OFF = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText.slice(0, 99))"
SHOWING_OUTSIDE_TEXT = ("/reports/", "/stocks?", "/themes", "/limit-ups")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def report_file(played, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(page_of(played.home, played.days[-1], Slot.POST_MARKET), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def visit(browser, viewer, report_file):
    """Opens a tab, and afterwards fails the test on any console error or any request that leaves the viewer."""
    troubles, contexts = [], []

    def tab(**options):
        contexts.append(browser.new_context(base_url=str(viewer.base_url), **options))
        page, own = contexts[-1].new_page(), (f"{viewer.base_url}/", report_file, "data:")
        page.on("console", lambda said: said.type in ("error", "warning") and troubles.append((page.url, said.text)))
        page.on("pageerror", lambda error: troubles.append((page.url, error)))
        page.on("request", lambda asked: asked.url.startswith(own) or troubles.append((page.url, asked.url)))
        return page

    yield tab
    for context in contexts:
        context.close()
    assert troubles == []


def drawn(page, path):
    assert page.goto(path).ok
    expect(page.locator(".plot:not(.drawn)")).to_have_count(0, timeout=30_000)


@pytest.mark.soak
@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "dark"), (DESK, "light")], ids=["390", "1440"])
def test_every_page_fits_the_window_cuts_off_no_verdict_and_shows_outside_text_as_text(
    visit, played, paths, report_file, size, scheme
):
    page = visit(viewport=size, color_scheme=scheme)
    for path in (*paths, report_file):
        drawn(page, path)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], path
        assert page.locator("img, #p, a[href='/b'], strong:text-is('굵게')").count() == 0, path
        text = page.locator("main").text_content()
        assert played.markup in text or not path.startswith((*SHOWING_OUTSIDE_TEXT, "file:")), path
        assert not set(text) & set("\ue000\ue001\ue002"), path
        page.locator("details:not(.original)").evaluate_all("all => all.forEach(each => each.open = true)")
        assert page.locator(".scroll").evaluate_all(CUT_OFF) == [], path
        assert "표본 부족" in text or path != "/record"


def test_markup_stays_whole_in_a_headline_a_table_cell_and_a_plots_legend(visit, played, report_file):
    page = visit(viewport=DESK)
    drawn(page, report_file)
    assert f"{played.markup}」" in page.locator("main").text_content()
    assert page.locator("td", has_text=played.markup).count() > 10
    drawn(page, "/themes")
    assert page.locator(".legendtext", has_text=played.markup).count() > 0


def test_on_a_phone_a_tap_opens_an_order_or_a_unit_and_traces_a_figure(visit, report_file):
    page = visit(viewport=PHONE, has_touch=True, is_mobile=True)
    drawn(page, report_file)
    go = page.locator(".row.BUY").first
    expect(go.locator("svg")).to_be_hidden()
    go.locator("summary").tap()
    expect(go.locator("svg")).to_be_visible()
    expect(go.locator(".lines")).to_contain_text(re.compile("이유.*확률.*출처", re.DOTALL), use_inner_text=True)
    page.locator(".unit > summary").first.tap()
    fact = page.locator(".unit span.fact").first
    expect(fact.locator(".origin")).to_be_hidden()
    fact.tap()
    expect(fact.locator(".origin")).to_be_in_viewport(ratio=1)
    assert fact.locator(".origin").inner_text().count(" · ") == 2


def test_with_ten_holdings_two_sales_and_three_gos_every_order_is_on_a_phones_first_screen(
    browser, played, home, serve
):
    shutil.copytree(played.home.root, home.root)
    day, decisions = played.days[-1], played.reports[played.days[-1], Slot.POST_MARKET].decisions
    calm = [each.stock for each in decisions.called("WAIT") if not each.candidate.is_dumped and "<" not in each.name][
        :10
    ]
    lots = [f"{each.code},1000,{each.close},{each.close * (2 if n < 2 else 0.5):.0f}" for n, each in enumerate(calm)]
    (home.root / "holdings.csv").write_text("\n".join(["code,quantity,cost,stop", *lots]), encoding="utf-8")
    sheet = post_market(home, day).header.sheet
    assert (sum(row.is_holding for row in sheet.rows), len(sheet.sales), len(sheet.buys)) == (10, 2, 3)
    with serve(home, days_later=3) as viewer, browser.new_page(viewport={"width": 390, "height": 720}) as page:
        page.goto(f"{viewer.base_url}/reports/{day}/post-market")
        for row in sheet.sales + sheet.buys:
            line = page.locator(f".row.{row.side}[data-code='{row.code}'] > summary")
            for words in (row.label, row.name, row.size, *row.terms, row.when):
                expect(line.get_by_text(words, exact=True)).to_be_in_viewport(ratio=0.99)


def test_hovering_traces_a_figure_and_reads_a_candle(visit, played):
    page = visit(viewport=DESK)
    drawn(page, "/runs")
    page.get_by_label("종목 찾기").fill(played.cast["held"])
    page.keyboard.press("Enter")
    page.locator(".readings > div").nth(-2).hover()
    expect(page.locator(".readings p:visible")).to_contain_text(re.compile(f"{played.days[-2]}.*종 "))
    page.locator("span.fact:visible").first.hover()
    expect(page.locator(".origin:visible")).to_have_count(1)


def test_on_a_phone_a_stocks_order_is_first_a_tap_reads_a_day_and_a_new_range_stays_at_the_chart(visit, played):
    page = visit(viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True)
    drawn(page, f"/stocks/{played.cast['own_loser']}")
    expect(page.locator("#position .row > summary")).to_be_in_viewport(ratio=0.99)
    page.get_by_role("link", name="120일").tap()
    expect(page.locator(".readings > div")).to_have_count(120)
    expect(page.locator("svg.candles")).to_be_in_viewport(ratio=0.99)
    page.locator(".readings > div").nth(-3).tap()
    expect(page.locator(".readings p:visible")).to_contain_text(str(played.days[-3]))


def test_dark_screens_get_a_dark_page_and_print_gets_a_light_one_unfolded(visit, report_file):
    page = visit(viewport={"width": 688, "height": 900}, color_scheme="dark")
    drawn(page, report_file)
    folded = page.locator(".unit:not([open]) p").first
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    assert not folded.evaluate("each => each.checkVisibility()")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert folded.evaluate("each => each.checkVisibility()")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
