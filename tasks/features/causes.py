"""Why the index, a theme or a stock moved on the day: the likeliest source among those published by the cutoff."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from operator import itemgetter
from types import SimpleNamespace

from schemas.calendar import DAY, SEOUL, in_seoul
from schemas.facts import Item, clipped
from schemas.links import filing_address
from schemas.tables.korea import NEWS, company_code
from schemas.tables.stories import MARKET_NEWS, NEWS_BODIES
from tasks.features.market import Market
from tasks.features.stories import CompanyStory, story_of
from tasks.features.themes import Theme
from tasks.news.moves import Direction, explains_itself, gives_a_cause, price_move
from tasks.news.sentences import LONGEST, whole_sentences
from tasks.news.stamps import has_a_time, printed
from tasks.news.subjects import subjects
from tasks.news.wraps import drivers, index_went, is_on_the_index
from warehouse.as_of import Row
from warehouse.filings import filings_of

INDEX_QUOTES = 4
MEMBER_EXCESS_PCT = 5
"""A stock that only went with the index does not explain its theme."""
_NEAR_THE_LIMIT_PCT = 29
"""Such a rise is rare enough that whatever was just written of the company is worth quoting."""
_TABLES = {"공시": "filings", "실적": "earnings", "뉴스": "news"}
# Filings that are no catalyst, and often move a price all the same.
_STIRRING = re.compile(
    "최대주주 ?변경|공개매수|합병결정|분할결정|무상증자|주식교환|경영권|소각|투자판단|양수결정|양도결정|소송"
)
_THEME_WORDS = re.compile(r"[^\s(),/·]{2,}")
_SAY_NO_THEME = frozenset(
    ("관련주", "테마", "대표주", "주요종목", "업종", "소재", "부품", "장비", "생산", "국내", "산업", "산업용")
)
# From the likeliest.
_WEIGHTY_FILING, _REPORTED_CAUSE, _EVENT, _LESSER_FILING, _LESSER_STORY, _ANY_STORY = range(6)


@dataclass(frozen=True, slots=True)
class ReportedCause:
    kind: str
    """공시, 실적 or 뉴스."""
    quote: str
    """A title, or one sentence."""
    day: date
    at: datetime | None
    publisher: str | None
    url: str | None
    member: str | None = None
    """For a theme: the stock whose source stands in for one on the theme itself."""

    @property
    def dated(self) -> str:
        return printed(self.at) if self.at else f"{self.day:%m-%d}"

    def as_item(self, subject: str) -> Item:
        return Item(self.kind, self.quote, _TABLES[self.kind], self.day, subject)


@dataclass(frozen=True, slots=True)
class Explained:
    """A stock's or a theme's move."""

    name: str
    change_pct: float
    cause: ReportedCause | None


@dataclass(frozen=True)
class IndexCauses:
    drivers: list[str]
    """What the quotes put the move down to."""
    quotes: list[ReportedCause]
    """In the order of the day."""


def _quoting(story: Row | CompanyStory, text: str) -> ReportedCause:
    assert story.published_at
    at = story.published_at.astimezone(SEOUL)
    return ReportedCause("뉴스", clipped(text.rstrip(" |"), LONGEST), at.date(), at, story.publisher, story.url)


def _direction(change_pct: float) -> Direction:
    return "up" if change_pct > 0 else "down"


def theme_pattern(name: str) -> re.Pattern[str] | None:
    words = [re.escape(word) for word in _THEME_WORDS.findall(name) if word not in _SAY_NO_THEME]
    either = "|".join(words).replace("2차전지", "[2이]차전지").replace("원자력", "원자력|원전")
    return (
        re.compile(
            rf"(?<![가-힣])({either})['’]? ?(관련|장비|부품|소재|소부장)?(주(?![가식문총목력요도])|株| ?업종| ?테마)"
        )
        if words
        else None
    )


class Causes:
    def __init__(self, market: Market) -> None:
        calendar, self._market = market.view.calendar, market
        self._eve = calendar.shift(market.day, -1)
        self._last_close, self._open = calendar.closes_at(self._eve), calendar.opens_at(market.day)
        self._close = calendar.closes_at(market.day)

    @cached_property
    def _since_last_close(self) -> list[Row]:
        """Every dated story to the end of the day, oldest first, whichever stock it was filed under."""
        view, end = self._market.view, in_seoul(self._market.day + DAY)
        rows = [row for rows in view.arrivals(NEWS, self._last_close).values() for row in rows]
        rows += (SimpleNamespace(**row) for row in view.table(MARKET_NEWS, self._eve, self._market.day).to_pylist())
        dated = (row for row in rows if row.published_at and self._last_close < row.published_at < end)
        told = sorted(dated, key=lambda row: (row.published_at, row.title, row.url or ""))
        return list({row.title: row for row in reversed(told)}.values())[::-1]

    @cached_property
    def _by_company(self) -> dict[str, list[CompanyStory]]:
        found: dict[str, list[CompanyStory]] = {}
        for row in self._since_last_close:
            for subject in subjects(row.title, self._market.stories.companies):
                found.setdefault(subject.code, []).append(story_of(row, subject))
        return found

    @cached_property
    def _bodies(self) -> dict[str, str | None]:
        rows = self._market.view.table(NEWS_BODIES, self._eve, self._market.day)
        return dict(zip(rows["title"].to_pylist(), rows["body"].to_pylist(), strict=True))

    def _is_since_the_open(self, published_at: datetime) -> bool:
        """A story with only a date may be last evening's account of the day before."""
        return published_at >= self._open and has_a_time(published_at)

    def _belied_trades(self) -> set[str]:
        """A story of the morning may tell of buying that had turned to selling by the close."""
        flows = self._market.derivatives.today.get("KOSPI")
        nets = {"외국인": flows.foreign, "기관": flows.institution} if flows else {}
        return {f"{who} {'매도' if net > 0 else '매수'}" for who, net in nets.items() if net}

    def of_index(self, change_pct: float) -> IndexCauses:
        """Accounts that agree with the close. Each quote adds a reason, and the later account is preferred."""
        went, accounts, belied = _direction(change_pct), [], self._belied_trades()
        for row in self._since_last_close:
            if self._is_since_the_open(row.published_at) and index_went(row.title) == went:
                sentences = [each for each in whole_sentences(row.summary) if is_on_the_index(each)]
                for text in (row.title, *(each for each in sentences if index_went(each) == went)):
                    accounts.append((_quoting(row, text), [each for each in drivers(text, went) if each not in belied]))
        named: list[str] = []
        quotes: list[ReportedCause] = []
        while accounts and len(quotes) < INDEX_QUOTES:
            cause, reasons = max(reversed(accounts), key=lambda each: len(set(each[1]) - set(named)))
            if not (new := [each for each in reasons if each not in named]):
                break
            named += new
            quotes.append(cause)
            accounts = [each for each in accounts if (each[0].at, each[0].url) != (cause.at, cause.url)]
        return IndexCauses(named, sorted(quotes, key=lambda each: each.dated))

    def of_stock(self, code: str, change_pct: float) -> ReportedCause | None:
        least = _ANY_STORY if change_pct >= _NEAR_THE_LIMIT_PCT else _LESSER_STORY
        return self._likeliest(code, _direction(change_pct), least)

    def _likeliest(self, code: str, went: Direction, least: int) -> ReportedCause | None:
        """What came out before the last close counts only if it is weighty, and after anything newer that is."""
        ranked = []
        for weight, cause in (*self._filed(code, went), *self._told(code, went)):
            is_older = cause.at is not None and cause.at <= self._last_close
            if weight <= (_EVENT if is_older else least):
                ranked.append(((weight > _EVENT, is_older, weight), cause))
        return min(ranked, key=itemgetter(0))[1] if ranked else None

    def _could_move_it(self, day: date, at: datetime | None) -> bool:
        """What came out after the close did not."""
        return day >= self._eve and (at < self._close if at else day < self._market.day)

    def _filed(self, code: str, went: Direction) -> Iterator[tuple[int, ReportedCause]]:
        for item in self._market.published(code):
            if item.kind == "뉴스" or not self._could_move_it(item.seen_on, item.known_at):
                continue
            cause = ReportedCause(item.kind, item.text, item.seen_on, item.known_at, None, item.url)
            is_adverse, is_weighty = item.bad or item.missed, item.grade in "SAB" or item.beat
            if is_adverse if went == "down" else is_weighty and not item.bad:
                yield _WEIGHTY_FILING, cause
            elif item.kind == "실적":
                # A profit that is merely steady can please or disappoint.
                if not (is_adverse or is_weighty) and self._could_stir(code, went):
                    yield _LESSER_FILING, cause
            # New shares for a new backer can lift a small stock.
            elif went == "up" and (not item.bad or "증자" in item.text):
                yield _LESSER_FILING, cause
        for row in filings_of(self._market.view, code):
            if row.kind == "other" and self._could_move_it(row.filed_on, row.filed_at) and _STIRRING.search(row.title):
                address = filing_address(row.receipt_no)
                yield _LESSER_FILING, ReportedCause("공시", row.title, row.filed_on, row.filed_at, None, address)

    def _could_stir(self, code: str, went: Direction) -> bool:
        """A loss lifts nothing, and figures with nothing to be compared with say nothing."""
        if not (result := self._market.result(code)):
            return False
        compared = result.comparison
        is_comparable = compared.year_ago_krw is not None or compared.surprise_pct is not None
        return is_comparable and (went == "down" or compared.income_krw > 0)

    def _told(self, code: str, went: Direction) -> Iterator[tuple[int, ReportedCause]]:
        first_prints = self._market.stories.of(code, self._eve)
        for story in (*first_prints, *self._by_company.get(company_code(code), ())):
            if not story.published_at:
                continue
            event = story.event
            agrees = event.kind != "price_move" and event.tone == ("good" if went == "up" else "bad")
            if event.move == went and self._is_since_the_open(story.published_at) and story.seen_on == self._market.day:
                if reason := self._reason_in(story, code):
                    yield _REPORTED_CAUSE, _quoting(story, reason)
                elif agrees:
                    yield _EVENT, _quoting(story, story.title)
            elif not event.move and self._could_move_it(story.seen_on, story.published_at):
                if agrees:
                    is_lesser = event.kind in ("product", "investment", "other")
                    yield _LESSER_STORY if is_lesser else _EVENT, _quoting(story, story.title)
                elif event.tone == "neutral" or event.kind == "dilution":
                    yield _ANY_STORY, _quoting(story, story.title)

    def _reason_in(self, note: CompanyStory, code: str) -> str | None:
        """A price note's title, if that gives the cause; else the sentence of its text that does."""
        if explains_itself(note.title):
            return note.title
        sentences = whole_sentences(self._bodies.get(note.title) or note.summary)
        companies = self._market.stories.companies
        explaining = [each for each in sentences if gives_a_cause(each) and companies.is_named(code, each)]
        explaining += [each for each in sentences if re.search("(것으로|영향으로|때문으로) (풀이|해석|분석)", each)]
        return next(iter(explaining), note.title if gives_a_cause(note.title) else None)

    def of_theme(self, theme: Theme) -> ReportedCause | None:
        """A story on the theme's own move, or else the source of a main member that moved with it."""
        went, market = _direction(theme.return_pct), self._market
        if pattern := theme_pattern(theme.name):
            for row in reversed(self._since_last_close):
                if self._is_since_the_open(row.published_at) and (named := pattern.search(row.title)):
                    its_clause = row.title[named.start() :].split("…")[0]
                    if price_move(its_clause) == went and gives_a_cause(row.title) and not is_on_the_index(row.title):
                        return _quoting(row, row.title)
        limit_ups = (each.stock.code for each in market.survey.limit_ups.limit_ups if each.theme == theme.name)
        members = dict.fromkeys(filter(None, (theme.leader_code, *market.representatives(theme.name), *limit_ups)))
        moves = [(code, series.return_pct) for code in members if (series := market.features.series(code, market.day))]
        sign, kospi = 1 if went == "up" else -1, market.macro.indices.get("KOSPI")
        usual = max(sign * ((kospi and kospi.change_pct()) or 0), 0)
        for code, change_pct in sorted(moves, key=lambda move: -sign * move[1]):
            if sign * change_pct - usual >= MEMBER_EXCESS_PCT and (cause := self._likeliest(code, went, _EVENT)):
                return replace(cause, member=market.names[code])
        return None
