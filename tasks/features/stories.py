"""Each company's stories as events, as they stood at the cutoff."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Literal

from schemas.calendar import DAY, SEOUL
from schemas.tables.korea import NEWS, company_code
from tasks.features.published import Published
from tasks.news.events import StoryEvent, read_event, topic_of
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


@dataclass(frozen=True)
class CompanyStory:
    """Reading the event is the slow part, and an old story's is seldom asked for."""

    title: str
    summary: str | None
    publisher: str | None
    url: str | None
    published_at: datetime | None
    known_at: datetime
    subject: StorySubject

    @cached_property
    def event(self) -> StoryEvent:
        return read_event(self.subject)

    @cached_property
    def words(self) -> Phrasing:
        return wording(self.subject.said)

    @cached_property
    def seen_on(self) -> date:
        return self.known_at.astimezone(SEOUL).date()

    @cached_property
    def headline(self) -> Published | None:
        """A story is no primary source, so it grades C at best. A setback is no catalyst.

        An undated one is never bad.
        """
        event, is_dated = self.event, self.published_at is not None
        if event.kind == "price_move":
            return None
        is_bad = is_dated and event.is_grave
        is_worth_telling = is_dated and (event.tone == "bad" or event.kind in _WORTH_TELLING)
        tone: Literal["good", "bad", "neutral", "unclear"] = "unclear" if event.is_unclear else event.tone
        return Published(
            "뉴스",
            self.title.rstrip(" |"),
            self.seen_on if is_dated else None,
            self.seen_on,
            "C" if event.tone == "good" or is_bad else "D",
            bad=is_bad,
            tone=tone if is_worth_telling and tone != "neutral" else None,
            known_at=self.known_at,
            url=self.url,
            topic=topic_of(self.subject, event),
        )


_story = lru_cache(maxsize=50_000)(CompanyStory)
"""A backfill meets each story in sixty slots, and reads it once."""
_last_companies: deque[CompanyNames] = deque(maxlen=1)


@lru_cache(maxsize=2)
def _companies(names: tuple[tuple[str, str], ...]) -> CompanyNames:
    _last_companies.append(companies := CompanyNames(dict(names), *_last_companies))
    return companies


def _known_at(row: Row) -> datetime:
    moment: datetime = row.published_at or row.first_seen_at
    return moment


def story_of(row: Row, subject: StorySubject) -> CompanyStory:
    return _story(row.title, row.summary, row.publisher, row.url, row.published_at, _known_at(row), subject)


def _day_of_a_note(story: CompanyStory) -> date | None:
    """Each day has its own price note, in much the same words."""
    return story.seen_on if story.event.kind == "price_move" else None


def _first_prints(stories: Iterable[CompanyStory], since: date) -> Iterator[CompanyStory]:
    worded: dict[str, list[CompanyStory]] = {}
    lately: dict[tuple[str, str], deque[CompanyStory]] = {}
    can_be_retold_from = since - _RETOLD_WITHIN
    for story in stories:
        is_wanted, same_words = story.seen_on >= since, worded.setdefault(story.words.letters, [])
        is_first = is_wanted and not (same_words and _day_of_a_note(story) in map(_day_of_a_note, same_words))
        same_words.append(story)
        if story.seen_on >= can_be_retold_from and story.event.tone != "neutral" and story.event.kind != "price_move":
            alike = lately.setdefault((story.event.kind, story.event.tone), deque())
            while alike and story.known_at - alike[0].known_at > _RETOLD_WITHIN:
                alike.popleft()
            is_first = is_first and not any(retells(story.words, earlier.words) for earlier in alike)
            alike.append(story)
        if is_first:
            yield story


class Stories:
    def __init__(self, view: View, names: Mapping[str, str], since: date) -> None:
        self._view, self._names, self._since = view, names, since
        self._read: dict[str, tuple[date, list[CompanyStory]]] = {}

    @cached_property
    def companies(self) -> CompanyNames:
        return _companies(tuple(self._names.items()))

    def of(self, code: str, since: date = date.min) -> list[CompanyStory]:
        """The first prints, oldest first, of the stories filed under it that are about its company."""
        since = max(since, self._since)
        if code not in self._read or since < self._read[code][0]:
            start, company = self._since - _FIRST_PRINTS_FROM, company_code(code)
            rows = [row for row in issuer_rows(self._view, NEWS, code) if row.first_seen_at.date() >= start]
            rows.sort(key=_known_at)
            stories = [story_of(row, subject) for row in rows if (subject := self._subject(row.title, company))]
            self._read[code] = since, list(_first_prints(stories, since))
        return [story for story in self._read[code][1] if story.seen_on >= since]

    def _subject(self, title: str, code: str) -> StorySubject | None:
        if found := subjects(title, self.companies):
            for each in found:
                if each.code == code:
                    return each
            return None
        # A title that names nobody, or uses a former name, is taken to be about the stock that it was filed under.
        names_one = self.companies.names.get(code, code) in title or self.companies.mentions(title)
        return None if names_one or is_on_the_index(title) else StorySubject(code, title, is_counterparty=False)

    def headlines(self, code: str, since: date = date.min) -> list[Published]:
        return [story.headline for story in self.of(code, since) if story.headline]
