"""Results before the report: the preliminary release, and the 손익구조 filing of a year's change."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from schemas.tables.earnings import UNSTATED
from tasks.forms import periods
from tasks.forms.cells import dates_in, figure, label, last_digit, unit_in, won
from tasks.forms.form import Form, main_table
from tasks.forms.periods import Period
from tasks.forms.text import Block, compact, joined

Result = dict[str, Any]
"""Columns of `earnings`."""
Pair = tuple[Decimal | None, Decimal | None]
"""The period's figure, and that of a year before."""

_LINES = {"revenue": r"매출액(\(.*\))?", "operating_income": "영업이익", "net_income": "당기순이익"}
_QUARTER = "당[해기]실적"
_YEAR_AGO_COLUMN = {5: 3, 7: 4}
"""By a row's length. Since late 2025 a note of any turn to profit or loss follows each rate."""


def result(period: Period | None, basis: str, unit: int | None, pairs: Mapping[str, Pair]) -> Result | None:
    if not period or not unit or all(now is None for now, _ in pairs.values()):
        return None
    figures = {
        f"{name}{suffix}_krw": won(value, unit)
        for name, pair in pairs.items()
        for suffix, value in zip(("", "_year_ago"), pair, strict=True)
    }
    return period._asdict() | {"basis": basis} | figures


def _bears_out(now: Decimal | None, before: Decimal | None, rate: Decimal | None) -> bool | None:
    """Whether the stated change in percent fits the figures, as rounded. Companies have no one way with losses."""
    if now is None or before is None or rate is None or now <= 0 or before <= last_digit(before):
        return None
    least = (now - last_digit(now)) / (before + last_digit(before))
    most = (now + last_digit(now)) / (before - last_digit(before))
    return 100 * (least - 1) - last_digit(rate) <= rate <= 100 * (most - 1) + last_digit(rate)


def _checked_by_rates(cells: list[str]) -> Pair:
    if len(cells) not in _YEAR_AGO_COLUMN:
        return None, None
    values, at = [figure(cell) for cell in cells], _YEAR_AGO_COLUMN[len(cells)]
    if _bears_out(values[0], values[at], values[at + 1]) is False:
        return (values[0] if _bears_out(values[0], values[1], values[2]) else None), None
    return values[0], values[at]


class _Release(NamedTuple):
    table: Block
    head: int
    """The row of its headings."""
    span: list[date]
    heading: str

    def line(self, name: str) -> list[str]:
        rows = (row for row in self.table[self.head :] if len(row) > 2 and re.fullmatch(name, label(row[0])))
        return next((row[2:] for row in rows if re.fullmatch(_QUARTER, label(row[1]))), [])


def _release(blocks: list[Block]) -> _Release | None:
    at = main_table(blocks, "영업이익", _QUARTER, "전년동기실적.*")
    if at is None:
        return None
    table = blocks[at]
    heads = (n for n, row in enumerate(table) if re.search("당기실적.*전기실적.*전년동기실적", compact("".join(row))))
    if (head := next(heads, None)) is None:
        return None
    # The present form states the period's days. The older one has only a heading, worded as the company likes.
    spans = [
        days
        for row in [*blocks[at - 1] * (at > 0), *table[:head]]
        if "당기실적" in map(label, row[:2]) and len(days := dates_in(" ; ".join(row))) == 2
    ]
    inline = [cell.partition("당기실적")[2] for cell in table[head]]
    headings = inline + [row[0] for row in table[head + 1 : head + 2]]
    return _Release(table, head, spans[-1] if spans else [], next(filter(None, headings), ""))


def preliminary(blocks: list[Block], title: str, filed_on: date) -> Result | None:
    if not (found := _release(blocks)):
        return None
    period = periods.between(found.span) if found.span else periods.named(found.heading, filed_on)
    pairs = {name: _checked_by_rates(found.line(pattern)) for name, pattern in _LINES.items()}
    basis = "consolidated" if "연결" in title else "separate"
    return result(period, basis, unit_in(joined(found.table[: found.head + 1])), pairs)


def is_monthly(blocks: list[Block]) -> bool:
    """A month's sales are filed on the form of preliminary results."""
    if not (found := _release(blocks)):
        return False
    if found.span:
        return found.span[0].replace(day=1) == found.span[1].replace(day=1)
    month = re.fullmatch(r"\W*(?:20)?\d\d[년.]+(\d\d?)월\W*", compact(found.heading))
    has_profit = any(figure(cell) is not None for cell in found.line(_LINES["operating_income"])[:1])
    # A quarter may be headed by its last month.
    return month is not None and not (int(month[1]) % 3 == 0 and has_profit)


def _checked_by_change(cells: list[str]) -> Pair:
    if len(cells) < 3:
        return None, None
    now, before, change = map(figure, cells[:3])
    if now is None or before is None or change is None:
        return now, before
    # Some give a loss's change without its sign.
    return (now, before) if abs(abs(now - before) - abs(change)) <= 2 * last_digit(change) else (None, None)


def structure_change(blocks: list[Block]) -> Result | None:
    heading = "매출액또는손익구조변[동경]내용.*"
    at = main_table(blocks, heading, "영업이익")
    if at is None:
        return None
    form = Form(blocks[at])
    if [label(cell) for cell in form.cells(heading)[:2]] != ["당해사업연도", "직전사업연도"]:
        return None
    firsts, lasts = form.cells("결산기간", "시작일"), form.cells("결산기간", "종료일")
    spans = [periods.between(dates_in(f"{first} ; {last}")) for first, last in zip(firsts, lasts, strict=False)]
    pairs = {name: _checked_by_change(form.cells(pattern)) for name, pattern in _LINES.items()}
    if not spans:
        return None
    if spans[1:] and not (spans[0] and spans[1] and spans[1].period_end.month == spans[0].period_end.month):
        pairs = {name: (now, None) for name, (now, _) in pairs.items()}
    stated = compact(form.words("재무제표의종류") or "")
    basis = {"연결": "consolidated", "개별": "separate", "별도": "separate"}.get(stated[:2], UNSTATED)
    unit = unit_in("".join(cell for row in form.rows for cell in row if re.fullmatch(heading, label(cell))))
    return result(spans[0], basis, unit, pairs)
