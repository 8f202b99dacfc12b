"""What a notification says, as plain text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from apprise.conversion import text_to_html

from schemas.errors import cause_of, korean_cause_of
from schemas.facts import clipped, plain
from schemas.links import web_address
from schemas.mending import mending_command
from schemas.orders import Fold, Line, OrderSheet, SheetRow
from schemas.slots import Slot
from tasks.markdown import korean_date

TEST_TITLE = "sihwang 알림 시험"
TEST_BODY = "이 채널로 리포트의 행동 요약이 옵니다."
_CAUSE_LIMIT = 500
_SHORT_CAUSE = 40
_WARNINGS_LIMIT = 200
_TELEGRAM_ROOM = 3_400
"""Of 4,096, as Apprise measures them. The rest is for the title, a correction's preface and the last line."""
# Chat services find markup, mentions and links even in plain text, and not all of them have an escape.
# Full-width forms read the same, and mean nothing to any of them.
_MARKUP = re.compile(r"[<>@*_~`|\\\[\]]|(?<=:)/(?=/)|^#", re.MULTILINE)
_BEFORE_A_LINK = "\n  "
_TO_FULL_WIDTH = ord("＠") - ord("@")


class _Entry(NamedTuple):
    kind: str
    """What it is counted as, if it is left out."""
    forms: tuple[str, ...]
    """Whole, then ever shorter."""

    def at(self, brevity: int) -> str:
        return self.forms[min(brevity, len(self.forms) - 1)]


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


def _linked(text: str, url: str | None) -> tuple[str, str]:
    """A link follows on an indented line of its own, which outside text, having no line break, cannot forge."""
    text = _one_line(f"• {text}")
    return _BEFORE_A_LINK.join(filter(None, [text, web_address(url)])), text


def _row(row: SheetRow) -> tuple[str, ...]:
    """Only a sale can be told without its prices: a purchase without its limit and stop would be another order."""
    head = f"• {row.label} {row.name}"
    if not row.is_order:
        return _one_line(f"{head} {row.brief}"), _one_line(f"{head} {clipped(row.cause, _SHORT_CAUSE)}")
    whole = f"{head} {row.brief}"
    forms = [f"{whole} — {row.cause}", whole, f"{head} {row.size}"] if row.is_sale else [whole]
    return tuple(map(_one_line, forms))


def _entries(sheet: OrderSheet) -> list[_Entry]:
    def lines(kind: str, found: Iterable[Line | Fold | None]) -> list[_Entry]:
        return [_Entry(kind, (_one_line(f"• {each.label}: {each.text}"),)) for each in found if each]

    return [
        *(_Entry("매도", _row(row)) for row in sheet.sales),
        *(_Entry("매수", _row(row)) for row in sheet.buys),
        *lines("요약", [sheet.no_go]),
        *lines("정정", sheet.corrections),
        *(_Entry("확인", _row(row)) for row in sheet.checks),
        *lines("확인", sheet.unread),
        *(_Entry("소식", _linked(f"{each.label}: {each.text}", each.url)) for each in sheet.news),
        *lines("요약", [*(fold for fold, _ in sheet.quiet), *sheet.folds, *sheet.market[:2]]),
    ]


def _telegram_length(text: str) -> int:
    return len(text_to_html(text))  # type: ignore[no-untyped-call]


def _filled(top: list[str], entries: Sequence[_Entry], brevity: int) -> tuple[str, Counter[str]]:
    """As many as fit, and how many of each kind do not."""
    texts = [each.at(brevity) for each in entries]
    room = _TELEGRAM_ROOM - _telegram_length("\n".join(top))
    fitting = sum(used <= room for used in accumulate(_telegram_length(f"\n{text}") for text in texts))
    return "\n".join(top + texts[:fitting]), Counter(each.kind for each in entries[fitting:])


def report_message(sheet: OrderSheet) -> tuple[str, str]:
    """The header, in its own order, within one Telegram message. What is left out is counted at the end."""
    warnings = clipped(_one_line(" ".join(sheet.warnings)), _WARNINGS_LIMIT)
    top, entries = [sheet.counts, *[f"PARTIAL {warnings}"] * bool(warnings)], _entries(sheet)
    body, left_out = _filled(top, entries, 0)
    if left_out:
        body, left_out = _filled(top, entries, 1)
    if left_out.keys() & {"매도", "매수"}:
        body, left_out = _filled(top, entries, 2)
    counts = ", ".join(f"{kind} {count}건" for kind, count in left_out.items())
    return sheet.title, body + f"\n※ 싣지 못한 {counts}은 리포트에서 확인하세요." * bool(left_out)


def correction(title: str, body: str, later: Slot | None = None) -> tuple[str, str]:
    """`later` is a slot whose report has followed this one's, and may have withdrawn a GO."""
    rank = f"매수는 그 뒤에 나온 {later.korean} 리포트를 따르세요." if later else "이 내용이 우선합니다."
    return f"정정: {title.removeprefix('정정: ')}", f"앞서 보낸 리포트에서 행동이 바뀌었습니다. {rank}\n{body}"


def repeat(title: str) -> str:
    return f"재전송: {title.removeprefix('재전송: ')}"


def _cause(error: Exception) -> str:
    return f"원인: {korean_cause_of(error)}\n{' '.join(cause_of(error).split())[:_CAUSE_LIMIT]}"


def failure(day: date, slot: Slot, error: Exception) -> tuple[str, str]:
    command = mending_command(day, slot, published=False)
    return f"{korean_date(day)} {slot.korean} 실행 실패", f"{_cause(error)}\n다시 실행: {command}"


def trouble(error: Exception) -> tuple[str, str]:
    return (
        "경고: sihwang이 제대로 돌지 않습니다",
        f"{_cause(error)}\n리포트와 알림이 빠질 수 있습니다. 점검: sihwang doctor",
    )


def gist(*texts: str) -> str:
    """What tells one cause from another. The numbers of a process or a scratch file do not."""
    return re.sub(r"\d{4,}", "", " ".join(texts))


def inert(text: str) -> str:
    """All but the report's own links."""

    def line(words: str) -> str:
        is_link = f"\n{words}" == f"{_BEFORE_A_LINK}{web_address(words)}"
        return words if is_link else _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), words)

    return "\n".join(map(line, text.split("\n")))


def split(text: str, fits: Callable[[str], bool]) -> list[str]:
    """In halves until each fits: between lines where it can be, so that a stock stays with its stop."""
    if len(text) == 1 or fits(text):
        return [text]
    lines = text.split("\n")
    pieces, joint = (lines, "\n") if len(lines) > 1 else (list(text), "")
    halves = joint.join(pieces[: len(pieces) // 2]), joint.join(pieces[len(pieces) // 2 :])
    return [part for half in halves if half for part in split(half, fits)]
