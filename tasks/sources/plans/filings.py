"""Filings, and the record of what was searched, so that a stock with none is known to have none.

With a key, one list covers the whole market. Whatever it leaves uncovered is searched company by company.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial

import pyarrow as pa

from schemas.calendar import in_seoul
from schemas.runs import Gap
from schemas.tables.korea import EVERY_STOCK, FILING_SEARCHES, FILINGS, company_code
from tasks.forms.reading import has_size, read
from tasks.news.names import company_name
from tasks.quality.same_filing import completed, twins
from tasks.quality.store import store
from tasks.sources.adapters import dart_filings, dart_site, kind
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.plans.daily import JUST_NOW
from tasks.sources.plans.filing_choice import read_what_matters
from tasks.sources.plans.filing_texts import Reader, Text, text_row
from tasks.sources.plans.gaps import Names, gap_in, stock_gaps
from tasks.sources.probing import days_ago
from tasks.sources.reading import Json, rows_of, some
from tasks.sources.services import DART, DART_SITE, KIND, Service
from tasks.sources.session import Session
from tasks.sources.source import WHOLE, Source, fill, for_each, part_by_part
from tasks.sources.web import SourceError
from warehouse.filings import FILING_DAYS, end_of, filings_of, first_open_day, searched_to

_STORED_TOGETHER = timedelta(days=120)
"""More than a slot ever asks for. A backfill that runs out of time or quota keeps its earlier spans."""
_FIRST_SEARCH_DAYS = 85
"""Back to the end of any quarter whose report is recent, to find the first release of its results."""
_NEVER_SILENT = timedelta(days=200)
"""Every listed company reports more often than this."""
_KEYLESS_CONTRACT_DAYS = 10
_WORKERS = 8
"""Enough to keep one site's list going while forms are read from the other."""

Listing = Callable[[Session, date, date], list[Json]]
Search = Callable[[Session, str, str, date, date], list[Json]]

_SHIPBUILDERS = {"042660": "한화오션", "010140": "삼성중공업"}
"""They file contracts all year, so a probe finds a form to read."""


def _market_day(session: Session, back: int = 1) -> list[Json]:
    day = days_ago(session, back)
    return session.once(f"filings of {day}", lambda: dart_filings.filings(session, day, day))


def _probe_search(route: Route[Search], session: Session, sample: Sample) -> str:
    # With no name to go by, the route must prove the company by its code.
    code, stock = next(iter(sample.items()))
    rows = _proven(route.fetch, session, code, "", days_ago(session, 10), session.today)
    return f"{len(rows)} filings of {stock.name}, up to {max(row['filed_on'] for row in rows)}"


def _forms_to_read(service: Service, session: Session) -> list[Json]:
    if service is DART:
        # Nearly every day has both kinds.
        forms: list[Json] = []
        for back in range(1, 6):
            if len({row["kind"] for row in forms}) < 2:
                forms += filter(has_size, _market_day(session, back))
        return forms
    [search] = [route.fetch for route in BY_COMPANY.routes if route.service is service]
    for code, name in _SHIPBUILDERS.items():
        rows = search(session, code, name, days_ago(session, FILING_DAYS), session.today)
        if any(map(has_size, rows)):
            return [{**row, "name": name} for row in rows if has_size(row)]
    return []


def _probe_text(route: Route[Text], session: Session, _: Sample) -> str:
    latest = {row["kind"]: row for row in reversed(_forms_to_read(route.service, session))}
    if not latest:
        raise SourceError("no contract or share issue was found to read")
    sizes = []
    for what, row in sorted(latest.items()):
        if not (terms := read(text_row(route, session, row)).terms):
            raise SourceError(f"not the expected shape (the form of {row['receipt_no']})")
        sizes.append(f"{row['code']}'s {what} is " + (f"{terms['size_pct']:g}%" if terms["size_pct"] else "withheld"))
    return ", ".join(sizes)


WHOLE_MARKET: Feed[Listing] = Feed(
    "the market's filings",
    (Route(DART, dart_filings.filings),),
    lambda _, session, __: f"{len(some(_market_day(session)))} filings of {days_ago(session, 1)}",
    "The pool's filings are searched company by company.",
)
# KIND has times, and DART's site has banned an address for some hundreds of requests in half an hour.
BY_COMPANY: Feed[Search] = Feed(
    "a company's filings",
    (Route(KIND, kind.filings), Route(DART_SITE, dart_site.filings)),
    _probe_search,
    "Without DART_API_KEY, red flags are unknown and no stock gets a GO.",
)
TEXTS: Feed[Text] = Feed(
    "texts of filings",
    (Route(DART, dart_filings.text), Route(DART_SITE, dart_site.text), Route(KIND, kind.text)),
    _probe_text,
    "Results wait for their statement, no contract is graded S or A, and a share issue leaves the red flag unknown.",
)


def _proven(search: Search, session: Session, code: str, name: str, first: date, last: date) -> list[Json]:
    """Both sites answer "no results" to a code that they do not know, so only a row shows that it was understood."""
    if rows := search(session, code, name, first, last) or search(session, code, name, first - _NEVER_SILENT, last):
        return rows
    raise SourceError("it knows no filing of this company")


def _merged(seen: Sequence[Json], held: Sequence[Json], size: Callable[[Json], Json]) -> list[Json]:
    """A new row is sized before it is stored: as a correction, its size would come too late for a replay."""
    pairs = zip(seen, twins(seen, held), strict=True)
    return [completed(twin, row) if twin else size(row) for row, twin in pairs]


def _now_or_end_of(session: Session, last: date) -> datetime:
    return min(session.clock(), end_of(last))


def _is_behind(session: Session, reach: datetime, last: date) -> bool:
    return reach < min(session.clock() - JUST_NOW, end_of(last))


def _record(session: Session, source: str, searches: Sequence[Json]) -> None:
    """Only once their filings are stored."""
    rows, now = rows_of(FILING_SEARCHES, searches), session.clock()
    store(session.home, FILING_SEARCHES, rows, source=source, fetched_at=now, calendar=session.calendar)


def _new_in_the_market(listing: Listing, session: Session, since: date, until: date, contracts_from: date) -> pa.Table:
    seen = listing(session, since, until)
    pairs = zip(seen, twins(seen, session.held(FILINGS, since, until).to_pylist()), strict=True)
    new = [row for row, twin in pairs if not twin]
    wanted = [
        at
        for at, row in enumerate(new)
        if has_size(row) and (row["kind"] == "dilution" or row["filed_on"] >= contracts_from)
    ]
    # One that fails is asked for again if its stock joins a pool.
    reader = Reader(session, TEXTS.routes[:1])
    for at, sized in for_each(wanted, lambda at: reader.sized(session, new[at])).items():
        if sized and not isinstance(sized, SourceError):
            new[at] = sized
    reader.store(session)
    return rows_of(FILINGS, new)


def filings(session: Session, first: date, last: date) -> list[Gap]:
    """The whole market's. Its failure is no gap in `filings`, since the pool's stocks are then searched."""
    if not WHOLE_MARKET.is_open(session):
        return []
    last = min(last, session.today)
    reach = searched_to(session.lake(), EVERY_STOCK, _flags_from(session, first))
    while _is_behind(session, reach, last):
        since = first_open_day(reach)
        until = min(since + _STORED_TOGETHER, last)
        reach = _now_or_end_of(session, until)

        def fetch(listing: Listing, session: Session, _: str, span: tuple[date, date] = (since, until)) -> pa.Table:
            return _new_in_the_market(listing, session, *span, first)

        if fill(session, FILINGS, part_by_part(WHOLE_MARKET, fetch), [WHOLE]):
            text = "전체 공시 목록 수집 실패: 분석 종목만 따로 검색"
            english = "Fetching the market's filings failed: only the analysed stocks were searched"
            return [Gap(table=FILING_SEARCHES.name, text=text, english=english)]
        _record(session, DART.name, [{"stock": EVERY_STOCK, "first_day": since, "complete_to": reach}])
        if until == last:
            break
    return []


def _flags_from(session: Session, first: date) -> date:
    """A morning counts from the close before it."""
    return session.calendar.shift(first, -FILING_DAYS - 1)


class _Pool:
    """One step's work on the pool's companies."""

    def __init__(self, session: Session, first: date, last: date, names: Names) -> None:
        self.last, self.flags_from, lake = min(last, session.today), _flags_from(session, first), session.lake()
        self.names = {company_code(code): company_name(code, name) for code, name in names.items()}
        self.held = {code: [row._asdict() for row in filings_of(lake, code)] for code in self.names}
        self.reach = {code: searched_to(lake, code, self.flags_from) for code in self.names}
        if self.last < session.today and session.can_ask(DART):
            # DART lists a market by where each company is today, so one that was delisted since has no filing in it.
            silent = (code for code, rows in self.held.items() if not rows)
            self.reach |= dict.fromkeys(silent, in_seoul(self.flags_from))
        self.first_search_from = session.calendar.shift(first, -_FIRST_SEARCH_DAYS)
        keyless_from = session.calendar.shift(first, -_KEYLESS_CONTRACT_DAYS)
        has_list = not _is_behind(session, searched_to(lake, EVERY_STOCK, self.flags_from), self.last)
        self.contracts_from = self.flags_from if has_list and session.can_ask(DART) else keyless_from
        self.searches: dict[str, tuple[str, Json]] = {}
        self.unsized: set[str] = set()
        self.reader = Reader(session, TEXTS.routes)

    def lacks_size(self, filing: Json) -> bool:
        since = self.contracts_from if filing["kind"] == "contract" else self.flags_from
        is_unsized = filing["size_pct"] is None and filing["amount_krw"] is None
        return is_unsized and has_size(filing) and since <= filing["filed_on"] <= self.last

    def size(self, session: Session, filing: Json) -> Json:
        if not self.lacks_size(filing):
            return filing
        if not (sized := self.reader.sized(session, {**filing, "name": self.names[filing["code"]]})):
            self.unsized.add(self.names[filing["code"]])
        return sized or filing

    def search(self, route: Route[Search], session: Session, code: str) -> pa.Table:
        since, complete_to = first_open_day(self.reach[code]), _now_or_end_of(session, self.last)
        if since == self.flags_from:
            since = self.first_search_from
        else:
            # From a day on which it is known to have filed, so that one request is proof enough.
            since = max((row["filed_on"] for row in self.held[code] if row["filed_on"] <= since), default=since)
        seen = _proven(route.fetch, session, code, self.names[code], since, self.last)
        rows = rows_of(FILINGS, _merged(seen, self.held[code], partial(self.size, session)))
        self.searches[code] = route.service.name, {"stock": code, "first_day": since, "complete_to": complete_to}
        return rows

    def source(self, route: Route[Search]) -> Source[str]:
        return Source(route, lambda session, codes: for_each(codes, partial(self.search, route, session), _WORKERS))


def _size_earlier_rows(session: Session, pool: _Pool) -> None:
    """Those that were stored before their stock joined a pool, or whose text could not be fetched then."""
    unread = {
        (row["code"], row["receipt_no"])
        for rows in pool.held.values()
        for row in rows
        if pool.lacks_size(row) and not pool.reader.has_text(row)
    }
    if unread:
        held = session.held(FILINGS, subjects=list(pool.names)).to_pylist()
        rows = [row for row in held if (row["code"], row["receipt_no"]) in unread]
        sized = for_each(range(len(rows)), lambda at: pool.size(session, rows[at])).values()
        changed = rows_of(FILINGS, (row for row in sized if not isinstance(row, SourceError)))
        store(session.home, FILINGS, changed, source="forms", fetched_at=session.clock(), calendar=session.calendar)


def pool_filings(session: Session, first: date, last: date, names: Names, *, in_haste: bool = False) -> list[Gap]:
    """Whatever is not yet covered for these stocks, and then the texts that are worth reading."""
    pool = _Pool(session, first, last, names)
    due = [code for code, reach in pool.reach.items() if _is_behind(session, reach, pool.last)]
    left = fill(session, FILINGS, [pool.source(route) for route in BY_COMPANY.routes], due)
    by_source = defaultdict(list)
    for code, (source, search) in pool.searches.items():
        if code not in left:
            by_source[source].append(search)
    for source, searches in by_source.items():
        _record(session, source, searches)
    _size_earlier_rows(session, pool)
    searched = {code: name for code, name in pool.names.items() if code not in left}
    unread = read_what_matters(session, pool.reader, first, pool.last, searched, in_haste=in_haste)
    pool.reader.store(session)
    unsized = gap_in(
        FILINGS.name,
        "계약·증자 규모 수집 실패: {}",
        "Fetching the size of a contract or share issue failed: {}",
        sorted(pool.unsized),
    )
    return stock_gaps(session, FILINGS, left, pool.names) + [unsized] * bool(pool.unsized) + unread
