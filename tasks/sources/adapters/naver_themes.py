"""Naver's themes and their members, from its mobile site or its desktop one. Only the first gives reasons.

Evidence: mobile replies recorded in tgparkk/NewsQuant, and clients of 2026-11-16; Hyeokgi/stock-omakase, 2026-10, for
the desktop. Its `marketType=ALL` was retired on 2026-10-16, and /api/domestic/market/theme/list on 11-06.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from schemas.tables.outlook import THEME_REASONS
from tasks.sources.reading import Json, integer, linked_pages, pages, rows_of, some
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.source import all_of
from tasks.sources.web import SourceError
from warehouse.panel import COMPLETE_SHARE

_DESKTOP = "https://stock.naver.com/api"
_MOBILE = "https://m.stock.naver.com/api/stocks/theme"
_PAGE = 100
_READINGS = 3


class _Listing(NamedTuple):
    rows: dict[Any, Json]
    """By their identity."""
    promised: int


_Reading = tuple[list[Json], int]
"""The rows of every page, and the total that the site gave."""


def _whole(read: Callable[[], _Reading], identity: str) -> _Listing:
    """Lists are ranked by the day's change. A row that moves between two pages comes twice and hides another."""
    found: dict[Any, Json] = {}
    for _ in range(_READINGS):
        rows, total = read()
        distinct = {row[identity]: row for row in rows}
        found |= distinct
        if len(distinct) == len(rows) or len(found) >= len(rows):
            return _Listing(found, total)
    raise SourceError("a list that keeps moving between its pages")


def _desktop_list(session: Session, path: str, identity: str, **query: str) -> _Listing:
    def page(_: int, cursor: Json) -> Any:
        ranked = {"sortType": "changeRate", "size": _PAGE, **query, **cursor}
        return session.web.json(NAVER, f"{_DESKTOP}/{path}", ranked)

    return _whole(
        lambda: ([row for rows in linked_pages(page, lambda row: row[identity]) for row in rows], 0), identity
    )


def _mobile_list(session: Session, path: str, field: str, identity: str) -> _Listing:
    def read() -> _Reading:
        totals: list[int] = []

        def page(number: int) -> Any:
            if totals and number * _PAGE >= totals[0]:
                return []
            body = session.web.json(NAVER, _MOBILE + path, {"page": number + 1, "pageSize": _PAGE})
            totals.append(integer(body["totalCount"]))
            reasons = body.get("themeItemInfoMap") or {}
            return [{**row, "reason": reasons.get(row[identity])} for row in body[field]]

        rows = [row for rows in pages(page, _PAGE, lambda row: row[identity], may_be_empty=True) for row in rows]
        return rows, totals[0]

    return _whole(read, identity)


def _require(count: int, promised: int, of: str) -> None:
    if count < COMPLETE_SHARE * promised:
        raise SourceError(f"only {count:,} of {promised:,} {of}")


def _snapshot(session: Session, known: _Listing, members_of: Callable[[int], _Listing], limit: int | None) -> pa.Table:
    """With the columns of `theme_reasons`, whether or not a member has a reason."""
    _require(len(some(list(known.rows))), known.promised, "themes")
    members = all_of(islice(known.rows, limit), lambda theme: members_of(integer(theme)))
    # A count can be stale, and a theme empty, so only the totals are held to them.
    _require(sum(bool(each.rows) for each in members.values()), len(members), "themes with members")
    promised = sum(each.promised or _quoted(known.rows[theme]) for theme, each in members.items())
    _require(sum(len(each.rows) for each in members.values()), promised, "theme members")
    reasons = {
        (known.rows[theme]["name"].strip(), code.removeprefix("A")): str(row.get("reason") or "").strip() or None
        for theme, each in members.items()
        for code, row in each.rows.items()
    }
    taken = {"date": session.today, "taken_at": session.clock()}
    rows = (taken | {"theme": theme, "code": code, "reason": reason} for (theme, code), reason in reasons.items())
    return rows_of(THEME_REASONS, rows)


def _quoted(theme: Json) -> int:
    """The desktop site gives no totals, but its list counts the members that rose, fell and stood still."""
    return sum(integer(theme.get(name) or 0) for name in ("risingCount", "fallingCount", "unchangedCount"))


def themes(session: Session, limit: int | None) -> pa.Table:
    known = _desktop_list(session, "stockSecurity/rankings/v2/domestic/themes", "code", period="daily")
    members_of = partial(_desktop_list, session, identity="itemCode")
    return _snapshot(session, known, lambda theme: members_of(f"domestic/market/theme/{theme}/stocklist"), limit)


def mobile_themes(session: Session, limit: int | None) -> pa.Table:
    known = _mobile_list(session, "", "groups", "no")
    return _snapshot(session, known, lambda theme: _mobile_list(session, f"/{theme}", "stocks", "itemCode"), limit)
