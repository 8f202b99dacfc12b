"""Values as people and spreadsheets write them. Each parser raises ValueError with the cause and the fix."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

from schemas.codes import normal_code
from schemas.tables.declaration import CODE_PATTERN

NO_VALUE = frozenset({"", "-", "nan", "nat", "n/a", "na", "null", "none"})
"""In lower case, what stands for a missing number or date."""
SCALED_UNIT = r"(?:(?:천|만|십만|백만|천만|억|십억|조)\s*(?:원|주)|thousands?|millions?|billions?)"

_NUMBER = re.compile(r"[+-]?(?:(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,2})?", re.ASCII)
_OWN_UNIT = re.compile(r"^(?:[₩\\]|krw)\s*|\s*(?:원|주|krw|won|shares?)$")
_POINT_FOR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0")
_EXCEL_ROUNDS_FROM = 10**11
_YEAR_FIRST = re.compile(r"(\d{4})(?:\s*[-/.년]\s*(\d{1,2})\s*[-/.월]\s*(\d{1,2})[.일]?|(\d\d)(\d\d)(?:\.0)?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})(?!\d)")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCK = re.compile(r"(오전|오후)?\s*(\d{1,2})(:\d\d(?::\d\d(?:\.\d+)?)?)\s*(AM|PM)?\s*(Z|[+-]\d\d(?::?\d\d)?)?")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def parse_code(text: str, *, pad: bool = True) -> str:
    code = normal_code(text, pad=pad)
    if re.fullmatch(r"\d(\.\d+)?E[+-]\d+|\d\.\d+E\d+", code):
        raise ValueError("is a code that a spreadsheet turned into a number. Format the column as text and retype it")
    if not re.fullmatch(f"{CODE_PATTERN}|[0-9]{{1,5}}", code):
        raise ValueError("is not a stock code. Write six characters, such as 005930")
    return code


def _bare(text: str) -> str:
    return _OWN_UNIT.sub("", _plain(text).lower())


def _decimal(text: str) -> Decimal:
    written = _bare(text)
    if not _NUMBER.fullmatch(written):
        if re.search(rf"\d\s*(?:{SCALED_UNIT}|[천만억조]|백만)", written):
            raise ValueError("is in a larger unit. Write it in full, in won or shares")
        raise ValueError("is not a number. Write it as 1234.5 or 1,234.5")
    number = Decimal(written.replace(",", "").replace(" ", ""))
    if "e" in written and abs(number) >= _EXCEL_ROUNDS_FROM and int(number.as_tuple().exponent) > 0:
        raise ValueError("has lost its last digits in a spreadsheet. Format the column as a number and save it again")
    return number


def parse_number(text: str) -> float:
    return float(_decimal(text))


def _won_or_shares(text: str) -> Decimal:
    if _POINT_FOR_THOUSANDS.fullmatch(bare := _bare(text)):
        raise ValueError(f"could be {float(bare):g} or {bare.replace('.', '')}. Write the one that you mean")
    return _decimal(text)


def parse_price(text: str) -> float:
    return float(_won_or_shares(text))


def parse_integer(text: str) -> int:
    number: int | Decimal = int(text) if text.isdecimal() else _won_or_shares(text)
    if number != int(number):
        raise ValueError("is not a whole number. Write won and shares in full")
    if abs(int(number)) >= 2**63:
        raise ValueError("is too large")
    return int(number)


def _days(*readings: tuple[str, str, str]) -> list[date]:
    days = set()
    for reading in readings:
        with suppress(ValueError):
            days.add(date(*map(int, reading)))
    return sorted(days)


def _day_and_clock(text: str) -> tuple[date, time | None]:
    written, rest, days = _plain(text).upper(), "", []
    if found := _YEAR_FIRST.match(written):
        days, rest = _days((found[1], found[2] or found[4], found[3] or found[5])), written[found.end() :]
    elif found := _YEAR_LAST.match(written):
        days, rest = _days((found[3], found[1], found[2]), (found[3], found[2], found[1])), written[found.end() :]
    else:
        for spelling in _MONTH_NAMED:
            with suppress(ValueError):
                days = [datetime.strptime(re.sub(r"[-,\s]+", " ", written), spelling).date()]  # noqa: DTZ007
    if len(days) > 1:
        raise ValueError(f"could be {days[0]} or {days[1]}. Write the year first")
    rest = rest.removeprefix("T").strip()
    clock = _CLOCK.fullmatch(rest)
    if not days or (rest and not clock):
        raise ValueError("is not a date. Write it as 2026-05-14, or format the column as a date")
    if not clock:
        return days[0], None
    hour, half = int(clock[2]), clock[1] or clock[4]
    if half:
        hour = hour % 12 + 12 * (half in ("오후", "PM"))
    try:
        return days[0], time.fromisoformat(f"{hour:02d}{clock[3]}{clock[5] or ''}")
    except ValueError:
        raise ValueError("is not a time of day. Write it as 2026-05-14 15:30") from None


def parse_date(text: str) -> date:
    day, clock = _day_and_clock(text)
    if clock and clock.tzinfo and clock.replace(tzinfo=None) != time():
        raise ValueError("is a moment, whose date depends on the time zone. Write the exchange's date, as 2026-05-14")
    return day


def parse_timestamp(text: str) -> datetime:
    """A time with no offset is Seoul's."""
    day, clock = _day_and_clock(text)
    if clock is None:
        raise ValueError("has no time of day. Write it as 2026-05-14 15:30")
    return datetime.combine(day, clock, clock.tzinfo or ZoneInfo("Asia/Seoul"))


def parse_flag(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError("is neither true nor false")
    return text.lower() in ("true", "1")
