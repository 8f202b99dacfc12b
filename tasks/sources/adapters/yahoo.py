"""Yahoo Finance through yfinance, whose every request passes through our limits.

Evidence: yfinance 1.9.0, and charts recorded in gadicc/node-yahoo-finance2.
"""

import logging
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from http.cookiejar import CookieJar
from itertools import zip_longest
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa

from schemas.tables.abroad import GLOBAL_PRICES
from schemas.tables.korea import FINANCIALS
from tasks.sources.reading import day_of, rows_of, some
from tasks.sources.services import YAHOO
from tasks.sources.session import Session
from tasks.sources.web import MAX_BYTES, SourceError, Web, data_only

NIGHT_FUTURES = frozenset({"ES=F", "NQ=F"})
"""Their unfinished bar is the news, so it is kept, as provisional."""
_SUFFIXES = {"KOSPI": "KS", "KOSDAQ": "KQ"}
_DAY = timedelta(days=1)
_LONG_WEEKEND = 4 * _DAY
_COOKIES = CookieJar()
"""yfinance keeps its crumb for the life of the process, and the crumb is void without its cookie."""
_OPENING_CACHES = Lock()
"""yfinance creates its SQLite caches on first use, and threads that race to do so find them locked."""
# The later of two names for a column wins.
_STATEMENT_LINES = {
    "EQ2CG_3M": "revenue_krw",  # Yahoo is moving to such codes, and already leaves the old name empty.
    "quarterlyTotalRevenue": "revenue_krw",
    "quarterlyOperatingIncome": "operating_income_krw",
    "quarterlyTotalOperatingIncomeAsReported": "operating_income_krw",
    "quarterlyNetIncome": "net_income_krw",
    "quarterlyStockholdersEquity": "equity_krw",
    "quarterlyCapitalStock": "capital_stock_krw",
}


class HourlyBar(NamedTuple):
    symbol: str
    starts_at: datetime
    """In UTC."""
    open: float
    high: float
    low: float
    close: float
    volume: int


def korean_symbol(code: str, market: str) -> str:
    return f"{code}.{_SUFFIXES[market]}"


def _connect(session: Session) -> Any:
    import yfinance
    from curl_cffi import CurlOpt, requests

    web: Web = session.web

    class Mannered(requests.Session):  # type: ignore[type-arg]
        def request(self, method: Any, url: str, **options: Any) -> Any:  # type: ignore[override]
            send: Any = super().request
            try:
                reply = web.send(
                    YAHOO, url, lambda seconds: send(method, web.address(url), **options | {"timeout": seconds})
                )
            except SourceError as failure:
                # yfinance does without a cookie that it cannot reach, as behind an ad blocker. A block stays a block.
                raise failure if "/finance/" in url else ConnectionError(str(failure)) from None
            if reply.status_code == 200 and "/finance/" in url:
                data_only(reply.content)
            return reply

    # Each failure is raised, and told once in our words. yfinance would also print a line for every try.
    yfinance.config.debug.hide_exceptions = False
    logging.getLogger("yfinance").disabled = True
    with _OPENING_CACHES:
        yfinance.set_tz_cache_location(str(session.home.cache / "yfinance"))
        yfinance.cache.get_tz_cache().initialise()
        yfinance.cache.get_cookie_cache().initialise()
    # It remembers answers for the life of the process, and a scheduler's life is long.
    yfinance.data.YfData.cache_get.cache_clear()
    return Mannered(impersonate="chrome", cookies=_COOKIES, curl_options={CurlOpt.MAXFILESIZE: MAX_BYTES})


def connection(session: Session) -> Any:
    return session.once("yahoo", lambda: _connect(session))


def _history(session: Session, symbol: str, first: date, last: date, interval: str) -> list[tuple[Any, ...]]:
    """Each bar's exchange-local start, then its open, high, low, close and volume. Splits are adjusted for."""
    import yfinance

    try:
        frame = yfinance.Ticker(symbol, session=connection(session)).history(
            start=first.isoformat(), end=(last + _DAY).isoformat(), interval=interval, auto_adjust=False, actions=False
        )
    except yfinance.exceptions.YFException as error:
        raise SourceError(str(error)) from None
    return list(frame[["Open", "High", "Low", "Close", "Volume"]].dropna(subset="Close").itertuples(name=None))


def daily_closes(session: Session, symbol: str, first: date, last: date) -> dict[date, float]:
    """As Yahoo has them now, finished or not."""
    return {start.date(): close for start, *_, close, _ in _history(session, symbol, first, last, "1d")}


def daily_prices(session: Session, symbol: str, first: date, last: date) -> pa.Table:
    bars, now, is_currency = {}, session.clock(), symbol.endswith("=X")
    history = _history(session, symbol, first, last + _LONG_WEEKEND * is_currency, "1d")
    for (start, *prices, volume), following in zip_longest(history, history[1:]):
        finished = GLOBAL_PRICES.knowable.rule(session.calendar, start.date(), symbol) <= now
        if is_currency and following:
            # Once a currency's day is past, its "close" is the rate at that day's start.
            prices[-1] = following[1]
        # A future's bar follows the next session until midnight in New York, and only then gets its settlement.
        is_moving = not following if is_currency else symbol.endswith("=F") and now < start + _DAY
        if start.date() <= last and (finished or symbol in NIGHT_FUTURES):
            # Yahoo's figures carry single-precision noise, which would be stored as a correction.
            levels = {
                name: float(f"{price:.8g}")
                for name, price in zip(("open", "high", "low", "close"), prices, strict=True)
            }
            bars[start.date()] = {
                "date": start.date(),
                "symbol": symbol,
                "volume": int(volume),
                "provisional": is_moving or not finished,
                **levels,
            }
    return rows_of(GLOBAL_PRICES, bars.values())


def hourly_bars(session: Session, symbol: str, first: date, last: date) -> list[HourlyBar]:
    """Finished hours only. Yahoo keeps 730 days of them."""
    bars = (
        HourlyBar(symbol, start.to_pydatetime().astimezone(UTC), opened, high, low, close, int(volume))
        for start, opened, high, low, close, volume in _history(session, symbol, first, last, "1h")
    )
    return [bar for bar in bars if bar.starts_at + timedelta(hours=1) <= session.clock()]


def statements(session: Session, code: str, market: str) -> pa.Table:
    """About five quarters, with no filing dates. Yahoo shows consolidated figures wherever they exist.

    yfinance's own tables drop the currency, and some Korean listings report in dollars or yuan.
    """
    import yfinance

    symbol, now = korean_symbol(code, market), session.clock()
    url = f"https://query2.finance.yahoo.com/ws/fundamentals-timeseries/v1/finance/timeseries/{quote(symbol)}"
    span = {"period1": int((now - 5 * 366 * _DAY).timestamp()), "period2": int(now.timestamp())}
    query = {"symbol": symbol, "type": ",".join(_STATEMENT_LINES), **span}
    results = some(yfinance.data.YfData(session=connection(session)).get(url, query).json()["timeseries"]["result"])
    figures = [
        (column, each)
        for line, column in _STATEMENT_LINES.items()
        for result in results
        for each in result.get(line) or ()
        if each and each.get("periodType", "3M") == "3M"
    ]
    if not figures:
        raise SourceError("no statements")
    if (currencies := {each.get("currencyCode") for _, each in figures} - {None}) != {"KRW"}:
        raise SourceError(f"a statement in {', '.join(sorted(currencies)) or 'no named currency'}")
    quarters: dict[date, dict[str, int]] = defaultdict(dict)
    for column, each in figures:
        if value := each.get("reportedValue") or each.get("restatedValue"):
            quarters[day_of(each["asOfDate"])][column] = round(value["raw"])
    records = ({"code": code, "period_end": end, "basis": "consolidated", **each} for end, each in quarters.items())
    return rows_of(FINANCIALS, records)
