"""Polymarket: its questions from Gamma, and their prices from the order book's history.

Evidence: markets recorded in nautechsystems/nautilus_trader; Polymarket/py-clob-client#216 and #334. It answered 451 in
Korea on 2026-10-07.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from schemas.tables.funds import PREDICTION_PRICES, PREDICTION_QUESTIONS, PREDICTION_RESULTS
from tasks.sources.reading import Json, day_of, listed, rows_of, some
from tasks.sources.services import POLYMARKET
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_MARKETS = "https://gamma-api.polymarket.com/markets"
_PAGES_SEARCHED = 10
_LEAST_LIFE = timedelta(days=60)
_PLACEHOLDER = 0.5
"""What the history shows while the order book is empty."""


def _is_yes_or_no(market: Json) -> bool:
    return bool(json.loads(market.get("outcomes") or "[]") == ["Yes", "No"] and market.get("clobTokenIds"))


def _is_resolved(market: Json) -> bool:
    return bool(market["closed"] and market.get("umaResolutionStatus") == "resolved")


def _market(session: Session, slug: str) -> Json:
    market: Json = session.once(f"polymarket {slug}", lambda: session.web.json(POLYMARKET, f"{_MARKETS}/slug/{slug}"))
    if not _is_yes_or_no(market):
        raise SourceError("not a yes-or-no question")
    return market


def question(session: Session, slug: str) -> pa.Table:
    market = _market(session, slug)
    row = {"listed_on": day_of(market["createdAt"]), "slug": slug, "question": market["question"]}
    return rows_of(PREDICTION_QUESTIONS, [row])


def result(session: Session, slug: str) -> pa.Table:
    """No row until it pays out. A question can be closed and yet disputed, and old ones show two zeros."""
    market = _market(session, slug)
    payouts = [float(each) for each in json.loads(market.get("outcomePrices") or "[]")]
    if not _is_resolved(market) or payouts not in ([1, 0], [0, 1], [0.5, 0.5]):
        return rows_of(PREDICTION_RESULTS, [])
    resolved_at = datetime.fromisoformat(market.get("closedTime") or market["umaEndDate"])
    return rows_of(PREDICTION_RESULTS, [{"resolved_at": resolved_at, "slug": slug, "yes_payout": payouts[0]}])


def prices(session: Session, slug: str) -> pa.Table:
    """Each finished day's last price, if it is from noon on: an earlier one could precede a live decision."""
    # Resolved questions have no finer history than twelve hours.
    query = {"market": json.loads(_market(session, slug)["clobTokenIds"])[0], "interval": "max", "fidelity": 720}
    points = some(session.web.json(POLYMARKET, "https://clob.polymarket.com/prices-history", query)["history"])
    today, closes = session.clock().astimezone(UTC).date(), {}
    for point in sorted(points, key=lambda each: each["t"]):
        at, price = datetime.fromtimestamp(point["t"], UTC), float(point["p"])
        if at.date() < today and at.hour >= 12 and 0 < price < 1 and price != _PLACEHOLDER:
            closes[at.date()] = {"date": at.date(), "slug": slug, "yes_price": price}
    return rows_of(PREDICTION_PRICES, closes.values())


def _by_volume(session: Session, *, closed: bool) -> Iterator[Json]:
    """Yes-or-no questions, the busiest first. Gamma would sort `volume` as text, and ignores `volume_num`."""
    query: dict[str, object] = {"closed": closed, "limit": 100, "order": "volumeNum", "ascending": False}
    for _ in range(_PAGES_SEARCHED):
        page = session.web.json(POLYMARKET, f"{_MARKETS}/keyset", query)
        yield from filter(_is_yes_or_no, listed(page["markets"]))
        if not page.get("next_cursor"):
            return
        query["after_cursor"] = page["next_cursor"]


def busiest_questions(session: Session, count: int) -> list[str]:
    """Slugs of open questions that are in real doubt and have two months to run, one for each event."""
    by_event: dict[str, str] = {}
    for market in _by_volume(session, closed=False):
        if market.get("outcomePrices") and market.get("endDate"):
            lasts = datetime.fromisoformat(market["endDate"]) >= session.clock() + _LEAST_LIFE
            if lasts and 0.05 <= float(json.loads(market["outcomePrices"])[0]) <= 0.95:
                by_event.setdefault((market.get("events") or [market])[0]["slug"], market["slug"])
        if len(by_event) == count:
            break
    return list(by_event.values())


def busiest_resolved(session: Session) -> str:
    for market in filter(_is_resolved, _by_volume(session, closed=True)):
        return str(market["slug"])
    raise SourceError("no resolved question")
