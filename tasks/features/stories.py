"""Each company's stories as events, as they stood at the cutoff."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache

from schemas.calendar import DAY, SEOUL
from schemas.tables.korea import NEWS, company_code
from tasks.features.published import Published
from tasks.news.events import StoryEvent, read_event
from tasks.news.names import CompanyNames
from tasks.news.reprints import Phrasing, retells, wording
from tasks.news.subjects import StorySubject, subjects
from tasks.news.wraps import is_on_the_index
from warehouse.as_of import Row, View
from warehouse.issuers import issuer_rows

_RETOLD_WITHIN = 5 * DAY
_FIRST_PRINTS_FROM = 30 * DAY
"""Before the days that are read, so that a reprint of an older story is known as one."""
_WORTH_TELLING = ("contract", "approval", "results", "shareholder_return", "legal", "labour")


@dataclass(frozen=True, slots=True)
class CompanyStory:
    title: str
    summary: str | None
    publisher: str | None
    url: str | None
    published_at: datetime | None
    known_at: datetime
    event: StoryEvent

    @property
    def seen_on(self) -> date:
        return self.known_at.astimezone(SEOUL).date()


@lru_cache(maxsize=2)
def _companies(names: tuple[tuple[str, str], ...]) -> CompanyNames:
    return CompanyNames(dict(names))


def _known_at(row: Row) -> datetime:
    moment: datetime = row.published_at or row.first_seen_at
    return moment


def story_of(row: Row, subject: StorySubject) -> CompanyStory:
    return CompanyStory(
        row.title, row.summary, row.publisher, row.url, row.published_at, _known_at(row), read_event(subject)
    )


class Stories:
    def __init__(self, view: View, names: Mapping[str, str], since: date) -> None:
        self._view, self._names, self._since = view, names, since
        self._read: dict[str, list[CompanyStory]] = {}

    @cached_property
    def companies(self) -> CompanyNames:
        return _companies(tuple(self._names.items()))

    def of(self, code: str) -> list[CompanyStory]:
        """The first prints, oldest first, of the stories filed under it that are about its company."""
        if code not in self._read:
            start = self._since - _FIRST_PRINTS_FROM
            rows = (row for row in issuer_rows(self._view, NEWS, code) if row.first_seen_at.date() >= start)
            told = self._first_prints(sorted(rows, key=_known_at), company_code(code))
            self._read[code] = [story for story in told if story.seen_on >= self._since]
        return self._read[code]

    def _subject(self, title: str, code: str) -> StorySubject | None:
        if found := subjects(title, self.companies):
            return next((each for each in found if each.code == code), None)
        # A title that names nobody, or uses a former name, is taken to be about the stock that it was filed under.
        names_one = self.companies.names.get(code, code) in title or self.companies.mentions(title)
        return None if names_one or is_on_the_index(title) else StorySubject(code, title, is_counterparty=False)

    def _first_prints(self, rows: Iterable[Row], code: str) -> Iterator[CompanyStory]:
        printed: set[tuple[str, date | None]] = set()
        lately: dict[tuple[str, str], list[tuple[datetime, Phrasing]]] = {}
        for row in rows:
            if not (subject := self._subject(row.title, code)):
                continue
            story, words = story_of(row, subject), wording(subject.said)
            # Each day has its own price note, in much the same words.
            same_words = (words.letters, story.seen_on if story.event.kind == "price_move" else None)
            is_reprint = same_words in printed
            printed.add(same_words)
            if story.event.tone != "neutral" and story.event.kind != "price_move":
                alike = lately.setdefault((story.event.kind, story.event.tone), [])
                alike[:] = [each for each in alike if story.known_at - each[0] <= _RETOLD_WITHIN]
                is_reprint = is_reprint or any(retells(words, earlier) for _, earlier in alike)
                alike.append((story.known_at, words))
            if not is_reprint:
                yield story


def headlines(stories: Iterable[CompanyStory]) -> Iterator[Published]:
    """A story is no primary source, so it grades C at best. A setback is no catalyst. An undated one is never bad."""
    for story in stories:
        event, is_dated = story.event, story.published_at is not None
        if event.kind != "price_move":
            is_bad = is_dated and event.is_grave
            is_worth_telling = is_dated and (event.tone == "bad" or event.kind in _WORTH_TELLING)
            yield Published(
                "뉴스",
                story.title,
                story.seen_on if is_dated else None,
                story.seen_on,
                "C" if event.tone == "good" or is_bad else "D",
                bad=is_bad,
                tone=event.tone if is_worth_telling and event.tone != "neutral" else None,
                known_at=story.known_at,
                url=story.url,
                on_results=event.kind == "results",
            )
