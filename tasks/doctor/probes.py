"""A small real question for each source, through the adapters that a run uses. Nothing is stored."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from schemas.tables.declaration import Table
from schemas.tables.korea import BARS, FUTURES_BASIS, INDICES, MARKET_FLOWS, PROGRAM_TRADING
from tasks.doctor.check import Check
from tasks.sources import services
from tasks.sources.adapters import (
    dart,
    dart_contracts,
    dart_filings,
    dart_statements,
    daum,
    fdr_cache,
    fred,
    google_news,
    kis,
    krx,
    marcap,
    naver,
    yahoo,
)
from tasks.sources.adapters.naver_listing import listing
from tasks.sources.plans import abroad
from tasks.sources.plans.bar_checks import checked
from tasks.sources.plans.bars import stocks_by_value
from tasks.sources.plans.same_day import quotes_or_none
from tasks.sources.plans.stocks import quarter_ends
from tasks.sources.reading import Json, some, split_by_day
from tasks.sources.services import Service
from tasks.sources.session import Session
from tasks.sources.source import Answers, attempt
from tasks.sources.web import SourceError

_MONTH = timedelta(days=31)
_SAMPLED = 5
_LARGEST = {"005930": daum.Stock("삼성전자", "KOSPI", 1)}


class Probe(NamedTuple):
    service: Service
    what: str
    ask: Callable[[Session], str]
    meanwhile: str
    """What a run does without it."""


def sample(session: Session) -> dict[str, daum.Stock]:
    """The most traded common stocks, by Naver's list or else the lake."""

    def choose() -> dict[str, daum.Stock]:
        held = split_by_day(session.held(BARS, session.today - _MONTH))
        stocks = stocks_by_value(quotes_or_none(session), held)
        return dict([each for each in stocks.items() if each[0].endswith("0")][:_SAMPLED]) or _LARGEST

    return session.once("sample", choose)


def _code(session: Session) -> str:
    return next(iter(sample(session)))


def _days_ago(session: Session, count: int) -> date:
    return session.calendar.shift(session.calendar.on_or_before(session.today), -count)


def _up_to(rows: pa.Table) -> str:
    return f"{len(rows):,} rows, up to {pc.max(rows['date']).as_py()}"


def _of_day(day: date, answers: Answers[date]) -> str:
    answer = answers.get(day, SourceError(f"no rows for {day}"))
    if isinstance(answer, SourceError):
        raise answer
    return _up_to(answer)


def _history(fetch: Callable[[Session, list[date]], Answers[date]], lag_days: int, session: Session) -> str:
    day = _days_ago(session, lag_days)
    return _of_day(day, checked(fetch(session, [session.calendar.shift(day, -1), day]), {}, session.calendar))


def _daily(
    table: Table, fetch: Callable[[str, Session, list[date]], Answers[date]], subject: str, session: Session
) -> str:
    day = session.last_published(table)
    return _of_day(day, fetch(subject, session, [day]))


def _flows(fetch: Callable[[Session, str], pa.Table], session: Session) -> str:
    return _up_to(abroad.fresh(fetch(session, _code(session)), _days_ago(session, 1)))


def _foreign(fetch: Callable[[Session, str, date, date], pa.Table], symbol: str, session: Session) -> str:
    rows = fetch(session, symbol, session.today - _MONTH, session.today)
    return _up_to(abroad.fresh(rows, abroad.latest_due(session, symbol, session.today)))


def _fred(session: Session) -> str:
    return _foreign(fred.first_published if session.secret("fred_api_key") else fred.latest_revision, "DGS10", session)


def _closes(fetch: Callable[[Session, list[str], date], dict[str, int]], session: Session) -> str:
    day = session.last_published(BARS)
    if not session.is_quoting(day):
        return "not asked while the market trades"
    if closes := fetch(session, list(sample(session)), day):
        return f"{len(closes)} closes of {day}"
    raise SourceError("no official closes")


def _headlines(session: Session) -> str:
    code, stock = next(iter(sample(session).items()))
    return f"{len(google_news.news(session, code, stock.name, 'when:7d'))} headlines on {stock.name} this week"


def _statements(session: Session) -> str:
    code, stock = next(iter(sample(session).items()))
    return f"{stock.name} up to {pc.max(yahoo.statements(session, code, stock.market)['period_end']).as_py()}"


def _kospi_filings(session: Session) -> list[Json]:
    day = _days_ago(session, 1)
    return session.once("filings", lambda: dart_filings.listed_between(session, "Y", day, day))


def _filings(session: Session) -> str:
    return f"{len(some(_kospi_filings(session)))} KOSPI filings of {_days_ago(session, 1)}"


def _contract(session: Session) -> str:
    for row in _kospi_filings(session):
        if dart_filings.kind_of(title := row["report_nm"]) == "contract" and dart_contracts.has_form(title):
            amount = dart_contracts.size(session, row["rcept_no"], title)["amount_krw"]
            return f"{row['stock_code']} filed one of " + (f"{amount:,} won" if amount else "a withheld size")
    return "none to read on the last day"


def _filed_statements(session: Session) -> str:
    rows = dart_statements.statements(session, _code(session), quarter_ends(session.today, session.today)[:2], ())
    return f"{_code(session)} up to {pc.max(rows['period_end']).as_py()}"


def _cot(session: Session) -> str:
    return _up_to(abroad.positions(session, session.today - 2 * _MONTH, abroad.latest_report(session, session.clock())))


def _each(service: Service, meanwhile: str, **asks: Callable[[Session], str]) -> list[Probe]:
    return [Probe(service, what.replace("_", " "), ask, meanwhile) for what, ask in asks.items()]


_NAMED = "Reports name the gap."
PROBES = (
    *_each(
        services.MARCAP, "History comes from fdr_cache, or slowly from daum.", history=partial(_history, marcap.bars, 3)
    ),
    *_each(services.FDR_CACHE, "Missing days come slowly from daum.", recent_days=partial(_history, fdr_cache.bars, 1)),
    *_each(
        services.FDR_CACHE,
        "The last descriptions are kept.",
        descriptions=lambda session: f"{len(fdr_cache.descriptions(session)):,} companies",
    ),
    *_each(
        services.NAVER,
        "The day's bars come from fdr_cache, or slowly from daum.",
        market_list=lambda session: f"{len(listing(session).quotes):,} stocks",
    ),
    *_each(
        services.NAVER,
        _NAMED,
        indices=partial(_daily, INDICES, naver.indices, "KOSPI"),
        market_flows=partial(_daily, MARKET_FLOWS, naver.market_flows, "KOSPI"),
        futures_basis=partial(_daily, FUTURES_BASIS, naver.futures_basis, "KOSPI200"),
        program_trading=partial(_daily, PROGRAM_TRADING, naver.program_trading, "KOSPI"),
        themes=lambda session: f"{len(naver.theme_list(session))} themes",
        stock_flows=partial(_flows, lambda session, code: naver.stock_flows(session, code, session.today - _MONTH)),
    ),
    *_each(
        services.DAUM,
        "Closes come from the 15:45 checkpoint, kis or fdr_cache.",
        official_closes=partial(_closes, daum.official_closes),
    ),
    *_each(
        services.DAUM,
        "Days that no other source has stay missing.",
        daily_bars=lambda session: _of_day(day := _days_ago(session, 2), daum.bars(sample(session), session, [day])),
    ),
    *_each(services.GOOGLE_NEWS, "Headlines come from naver.", headlines=_headlines),
    *_each(services.YAHOO, _NAMED, prices=partial(_foreign, yahoo.daily_prices, "^GSPC"), statements=_statements),
    *_each(services.CFTC, _NAMED, positions=_cot),
    *_each(services.FRED, "The 10-year yield and oil come from yahoo.", yields=_fred),
    *_each(
        services.DART,
        "Without filings, red flags are unknown and sizes are halved.",
        filings=_filings,
        statements=_filed_statements,
        company_codes=lambda session: f"{_code(session)} is {dart.corp_code(session, _code(session))}",
    ),
    *_each(services.DART, "Contracts have no size, so none is graded S or A.", contracts=_contract),
    *_each(services.KRX, "History comes from marcap.", history=partial(_history, krx.bars, 2)),
    *_each(
        services.KIS,
        "Closes come from daum, and flows from naver.",
        official_closes=partial(_closes, kis.official_closes),
        stock_flows=partial(_flows, kis.stock_flows),
    ),
)
_REMEDIES = {
    "no answer": "Check the network and any proxy.",
    "no token": "Check KIS_APP_KEY and KIS_APP_SECRET, and wait a minute.",
    "key was refused": "Check the key, and that this service is approved for it.",
    "blocked": "Leave it alone until then. If it recurs, lower sources.requests_per_second.",
    "HTTP 400": "If this source has a key, check it.",
    "shape": "The service may have changed: upgrade sihwang.",
}


def run(session: Session, probe: Probe) -> Check:
    name, service = f"{probe.service.name}: {probe.what}", probe.service
    if service.name in session.web.settings.disabled:
        return Check(name, "off", "listed in sources.disabled", probe.meanwhile)
    if not session.can_ask(service):
        return Check(name, "off", "no key", f"Set {' and '.join(map(str.upper, service.keys))}. {probe.meanwhile}")
    outcome = attempt(lambda: probe.ask(session))
    if not isinstance(outcome, SourceError):
        return Check(name, "ok", outcome)
    cause = session.describe(outcome)
    remedy = next((step for sign, step in _REMEDIES.items() if sign in cause), "Try again later.")
    return Check(name, "fail", cause, f"{remedy} {probe.meanwhile}")
