"""Code's links work in Markdown, HTML and a message. Outside text makes none."""

import pytest
from bs4 import BeautifulSoup

from schemas.facts import clipped
from schemas.links import filing_address
from tasks.markdown import as_text, link
from tasks.notify.messages import inert, report_message
from tasks.report.prose import sections
from tests.support.orders import sheet, story


def links_of(text, url=None):
    """In a unit, and in a chat message."""
    markdown = f"# 제목\n\n- {as_text(text)}({as_text('https://b.example')}){as_text(link(url))}\n"
    page = BeautifulSoup(sections(markdown)[0].html, "html.parser")
    sent = [word for word in inert(report_message(sheet(news=[story(text, url)]))[1]).split() if "://" in word]
    assert sent == [each["href"] for each in page.select("a")]
    return sent


@pytest.mark.parametrize(
    ("stored", "address"),
    [
        ("https://a.example/x_y?n=1&copy;=2", "https://a.example/x_y?n=1&copy;=2"),
        ('http://a.example/가)|<b>"@all', "http://a.example/%EA%B0%80%29%7C%3Cb%3E%22%40all"),
        (filing_address("20260515001572"), "https://dart.fss.or.kr/dsaf001/main.do?rcpNo=20260515001572"),
        (filing_address("1) [x](y"), None),
        ("javascript:alert(1)", None),
        ("https://bank.example@other.example/", None),
        ("https://a.example/x y", None),
        (None, None),
    ],
)
def test_only_a_stored_web_address_becomes_a_link(stored, address):
    assert links_of("기사", stored) == [address] * bool(address)


@pytest.mark.parametrize(
    "title", ["[a](https://a.example)", "<https://a.example>", "가\n  https://a.example", "[a]", "https://a.example"]
)
def test_outside_text_makes_no_link_alone_or_beside_a_templates_bracket(title):
    assert links_of(title) == []


@pytest.mark.parametrize(
    ("limit", "text"), [(22, "공급 계약 1조 2,000억원 체결"), (12, "공급 계약…"), (18, "공급 계약 1조 2,000억원…")]
)
def test_a_long_text_is_never_cut_inside_a_figure(limit, text):
    assert clipped("공급 계약 1조 2,000억원 체결", limit) == text
