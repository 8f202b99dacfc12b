"""What each service would be sent. Apprise's own plugins post to a receiver on loopback."""

import email
import email.policy
import socketserver
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.settings import NotifySettings
from tasks.notify.channels import open_channels
from tasks.notify.messages import split

TELEGRAM = "tgram://123456789:abcdefg_hijklmnop/12345"
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
HEADLINE = "S&P <b>급등</b> @everyone <!channel> *속보* ||x|| [여기](https://example.com)"
INERT = "S&P ＜b＞급등＜/b＞ ＠everyone ＜!channel＞ ＊속보＊ ｜｜x｜｜ ［여기］(https:／/example.com)"


@pytest.fixture
def page(tmp_path):
    (tmp_path / "report.html").write_text("<p>전문</p>", encoding="utf-8")
    return tmp_path / "report.html"


@pytest.fixture
def channel_to(receiver):
    def make(url):
        (channel,) = open_channels(NotifySettings(urls=[url], retry_seconds=0))
        channel.service.notify_url = channel.service.webhook_url = f"http://{receiver.address}/"
        channel.service.request_rate_per_sec = 0
        return channel

    return make


@pytest.mark.parametrize(
    ("url", "text_of", "text", "uploads"),
    [
        (TELEGRAM, lambda sent: sent["text"], "<b>제목</b>\r\n" + INERT.replace("&", "&amp;"), 1),
        (SLACK, lambda sent: sent["attachments"][0]["text"], INERT.replace("&", "&amp;"), 0),
        (DISCORD, lambda sent: sent["content"], f"제목\r\n{INERT}", 1),
    ],
    ids=["telegram", "slack", "discord"],
)
def test_a_headline_stays_text_in_each_chat(channel_to, receiver, page, url, text_of, text, uploads):
    assert channel_to(url).send("제목", HEADLINE, page).cause == ""
    message, *files = receiver.got
    assert text_of(message.json) == text
    assert b"apprise" not in message.body.lower()
    assert [page.read_bytes() in each.body for each in files] == [True] * uploads


@pytest.mark.parametrize(("url", "field", "limit"), [(TELEGRAM, "text", 4096), (DISCORD, "content", 2000)])
def test_a_long_header_is_split_between_lines_and_resumes_where_it_failed(channel_to, receiver, url, field, limit):
    lines = [f"• GO 종목{n:03} 매수 상한 10,000원, 손절 9,500원, 목표 12,000원." for n in range(200)]
    channel, receiver.statuses = channel_to(url), [200, 500, 500, 500]
    assert channel.send("제목", "\n".join(lines)) == (1, "HTTP 500", "제목")
    assert channel.send("제목", "\n".join(lines), parts_sent=1).cause == ""
    texts = [each.json[field] for each in receiver.got]
    assert max(map(len, texts)) <= limit
    assert [line for text in texts for line in text.splitlines()[1:]] == lines


def test_mail_is_one_message_with_the_text_as_it_was(page):
    mails = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        Thread(target=server.handle_request, daemon=True).start()
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=desk@example.com&to=me@example.com&mode=insecure"
        assert open_channels(NotifySettings(urls=[url]))[0].send("제목", HEADLINE, page).cause == ""
    (mail,) = (email.message_from_bytes(each, policy=email.policy.default) for each in mails)
    assert (mail["Subject"], mail.get_body(["plain"]).get_content()) == ("제목", HEADLINE)
    assert [each.get_filename() for each in mail.iter_attachments()] == ["report.html"]


def test_a_closed_port_is_no_connection(channel_to, receiver):
    channel = channel_to(DISCORD)
    receiver.shutdown()
    receiver.server_close()
    assert channel.send("제목", "본문") == (0, "no connection", "재전송: 제목")


def test_addresses_that_look_alike_when_masked_are_two_channels_and_equal_ones_are_one():
    urls = [DISCORD, DISCORD.replace("ttt", "txt", 1), DISCORD]
    assert len({each.id for each in open_channels(NotifySettings(urls=urls))}) == 2


@given(st.text("가 \n"), st.integers(1, 9))
def test_splitting_loses_nothing_and_keeps_to_the_limit(text, limit):
    parts = split(text, lambda part: len(part) <= limit)
    assert all(len(part) <= limit for part in parts)
    assert "".join(parts).replace("\n", "") == text.replace("\n", "")
