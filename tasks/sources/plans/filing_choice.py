"""Which of the pool's filings a run reads. With no key each costs three slow requests, so the rest must wait."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from operator import itemgetter

from schemas.runs import Gap
from schemas.tables.earnings import EARNINGS
from schemas.tables.filing_texts import FILING_TEXTS
from tasks.forms.periods import month_end
from tasks.forms.reading import PERIODIC, RESULTS, form_of, is_amendment
from tasks.forms.reports import titled_period_end
from tasks.sources.adapters import dart_site
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.plans.filing_texts import Reader
from tasks.sources.plans.gaps import Names, gap_in
from tasks.sources.reading import Json, some
from tasks.sources.services import DART, DART_SITE, KIND
from tasks.sources.session import Session
from tasks.sources.source import for_each
from tasks.sources.web import SourceError
from warehouse.filings import FILING_DAYS, filings_of

Reports = Callable[[Session, str, str, date, date], list[Json]]

# For how many trading days each is worth reading. A contract or share issue is read with its list, for its size.
_DAYS = dict.fromkeys(RESULTS, 45)
_DAYS |= {"bonus_issue": 40, "split": 60, "results_date": 20, "buyback": 10, "dividend": 10, "investor_meeting": 5}
_DAYS["audit"] = FILING_DAYS
_AMENDMENT_DAYS = 5
# How many filings a run reads from each site, and the post-market, which must be quick. Each takes 1.5 seconds.
_ALLOWED, _ALLOWED_IN_HASTE = 50, 18
_KEYED_TIMES = 20
_KEPT_FOR_HISTORY = 0.4
"""Of DART's site's allowance, unless reports since the day before need it."""
_ALWAYS_FOR_HISTORY = 0.25
"""On top of a spent allowance, since no jump in profit is known to last without it."""
_HISTORY_COSTS = 4
_QUARTERS = 8
_REPORTS = 5
"""With their year-ago columns, and a year less its first three quarters, they give eight quarters or more."""
_REPORTS_WITHIN = timedelta(days=500)
_WORKERS = 8


def _probe_reports(route: Route[Reports], session: Session, sample: Sample) -> str:
    rows = route.fetch(session, next(iter(sample)), "", session.today - _REPORTS_WITHIN, session.today)
    return f"{len(some(rows))} reports"


EARLIER_REPORTS: Feed[Reports] = Feed(
    "earlier reports",
    (Route(DART_SITE, dart_site.periodic_reports),),
    _probe_reports,
    "Without DART_API_KEY, statements reach back about five quarters.",
)


@dataclass
class _ReadingList:
    session: Session
    reader: Reader
    first: date
    last: date
    names: Names
    failed: set[str] = field(default_factory=set)

    def unread(self) -> list[Json]:
        """Newest first."""
        lake, wanted = self.session.lake(), []
        for code in self.names:
            imported = {row["receipt_no"] for row in self.reader.results(code)}
            for row in filings_of(lake, code):
                form = form_of(row.title)
                days = _DAYS.get(form or "", _AMENDMENT_DAYS if form and is_amendment(row.title) else 0)
                if days and self.session.calendar.shift(self.first, -days) <= row.filed_on <= self.last:
                    wanted += [{**row._asdict(), "form": form}] * (row.receipt_no not in imported)
        unread = (row for row in wanted if not self.reader.has_text(row) and not self.adds_nothing(row))
        return sorted(unread, key=lambda row: (row["filed_on"], "연결" in row["title"]), reverse=True)

    def adds_nothing(self, filing: Json) -> bool:
        """A report whose figures are known, or the separate figures of a company that gives consolidated ones."""
        whole = [row for row in self.reader.results(filing["code"]) if row["basis"] == "consolidated"]
        if form_of(filing["title"]) == PERIODIC:
            known = {row["period_end"] for row in whole if row["operating_income_year_ago_krw"] is not None}
            stated = self.reader.statement_ends(filing["code"])
            known |= {end for end in stated if month_end(end.year - 1, end.month) in stated}
            return titled_period_end(filing["title"]) in known and not is_amendment(filing["title"])
        is_separate = form_of(filing["title"]) == "preliminary" and "연결" not in filing["title"]
        return is_separate and any(row["filed_on"] == filing["filed_on"] for row in whole)

    def read(self, filings: Sequence[Json]) -> bool:
        """Whether all that were needed arrived."""
        needed = (row for row in filings if not self.reader.has_text(row) and not self.adds_nothing(row))
        readings = [self.reader.read(self.session, {**row, "name": self.names[row["code"]]}, KIND) for row in needed]
        return None not in readings

    def within(self, unread: Sequence[Json], allowed: int) -> list[Json]:
        """Those of the last two days in the order of `names`, and then the newest."""
        since, places = self.session.calendar.shift(self.first, -1), {code: n for n, code in enumerate(self.names)}
        fresh = sorted((row for row in unread if row["filed_on"] >= since), key=lambda row: places[row["code"]])
        return [*fresh, *(row for row in unread if row["filed_on"] < since)][:allowed]

    def read_results(self, filings: Sequence[Json]) -> None:
        by_code: dict[str, list[Json]] = {}
        for row in filings:
            by_code.setdefault(row["code"], []).append(row)

        def company(code: str) -> None:
            rows = sorted(by_code[code], key=lambda row: (row["form"] == PERIODIC, "연결" not in row["title"]))
            if not self.read(rows):
                raise SourceError("a text is missing")

        self.failed |= {self.names[code] for code, failure in for_each(by_code, company, _WORKERS).items() if failure}

    def lacking_history(self) -> list[str]:
        """Growth first, since only then does it matter whether it lasts; and then the latest to report."""

        def lacks(code: str) -> bool:
            return len(self.reader.statement_ends(code)) < _QUARTERS and not self.session.successes(EARNINGS, code)

        def urgency(code: str) -> tuple[bool, date]:
            if not (latest := max(self.reader.results(code), key=itemgetter("period_end"), default=None)):
                return False, date.min
            grew = (latest["operating_income_krw"] or 0) > max(latest["operating_income_year_ago_krw"] or 0, 0)
            return grew, latest["filed_on"]

        return sorted(filter(lacks, self.names), key=urgency, reverse=True)

    def read_history(self, code: str) -> None:
        listed = EARLIER_REPORTS.routes[0].fetch(
            self.session, code, self.names[code], self.first - _REPORTS_WITHIN, self.last
        )
        # One that was read under KIND's number is told by its day.
        known = {(row["filed_on"], row["period_end"]) for row in self.reader.results(code)}
        reports = [row for row in listed if form_of(row["title"]) == PERIODIC and not is_amendment(row["title"])]
        reports = sorted(reports, key=itemgetter("filed_on"), reverse=True)[:_REPORTS]
        if not self.read([row for row in reports if (row["filed_on"], titled_period_end(row["title"])) not in known]):
            raise SourceError("a report's text is missing")

    def read_histories(self, count: int) -> None:
        if EARLIER_REPORTS.is_open(self.session) and not self.session.can_ask(DART):
            for code, failure in for_each(self.lacking_history()[:count], self.read_history).items():
                self.session.note(DART_SITE, EARNINGS, code, failure=failure)


def read_what_matters(
    session: Session, reader: Reader, first: date, last: date, names: Names, *, in_haste: bool
) -> list[Gap]:
    """Results first: releases from KIND, and reports from DART's site. What each has left goes to the rest."""
    choice = _ReadingList(session, reader, first, last, names)
    allowed = _ALLOWED_IN_HASTE if in_haste and not reader.is_first else _ALLOWED
    allowed *= max(len(session.calendar.days(first, last)), 1) * (_KEYED_TIMES if session.can_ask(DART) else 1)
    unread, since = choice.unread(), session.calendar.shift(first, -1)
    releases = choice.within([row for row in unread if row["form"] in RESULTS and row["form"] != PERIODIC], allowed)
    reports = [row for row in unread if row["form"] == PERIODIC]
    fresh = sum(row["filed_on"] >= since for row in reports)
    reports = choice.within(reports, min(max(fresh, round(allowed * (1 - _KEPT_FOR_HISTORY))), allowed))
    others = choice.within([row for row in unread if row["form"] not in RESULTS], allowed - len(releases))
    with ThreadPoolExecutor(1) as beside:
        reading_others = beside.submit(for_each, range(len(others)), lambda at: choice.read([others[at]]))
        choice.read_results([*releases, *reports])
        left = max(allowed - sum(map(reader.has_text, reports)), round(allowed * _ALWAYS_FOR_HISTORY))
        choice.read_histories(left // _HISTORY_COSTS)
        reading_others.result()
    gap = gap_in(
        FILING_TEXTS.name,
        "실적 공시 본문 수집 실패: {}",
        "Fetching the text of results failed: {}",
        sorted(choice.failed),
    )
    return [gap] * bool(choice.failed)
