"""VKOSPI, from CNBC's charts. Unlike KRX, they have the day itself.

Evidence: several clients of the route, of which one asks for this symbol; last seen in use on 2026-11-24.
"""

from collections.abc import Sequence
from datetime import date

from schemas.calendar import DAY
from schemas.tables.korea import INDICES
from tasks.sources.reading import by_day, day_of, is_blank, number, rows_of, some
from tasks.sources.services import CNBC
from tasks.sources.session import Session
from tasks.sources.source import Answers

_BARS = "https://ts-api.cnbc.com/harmony/app/bars"
_THEIR_NAMES = {"VKOSPI": ".KSVKOSPI"}


def indices(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    """The span is in New York's time, so it has a day to spare at each end. A bar is dated by its own market's day."""
    span = f"{days[0] - DAY:%Y%m%d}000000/{days[-1] + DAY:%Y%m%d}235959"
    body = session.web.json(CNBC, f"{_BARS}/{_THEIR_NAMES[index]}/1D/{span}/adjusted/EST5EDT.json")
    # A day can come twice, the newer bar last. A level that is not known is blank or zero.
    levels = {
        day_of(bar["tradeTime"]): {
            name: level
            for name in ("open", "high", "low", "close")
            if not is_blank(bar.get(name)) and (level := number(bar[name]))
        }
        for bar in some(body["barData"]["priceBars"])
    }
    rows = (
        {"date": day, "index": index, "provisional": not session.is_settled(day), **bar}
        for day, bar in levels.items()
        if "close" in bar
    )
    return by_day(rows_of(INDICES, rows), days)
