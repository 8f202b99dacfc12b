"""News on the user's holdings and watchlist. Each item is told once."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256

from schemas.calendar import DAY
from schemas.orders import NewsItem
from schemas.slots import Slot
from schemas.tables.korea import company_code
from tasks.decisions.context import SlotContext
from tasks.features.arrivals import Arrivals
from tasks.features.published import Published
from tasks.news.stamps import printed

STORIES_SHOWN = 2
"""Of one stock, each on another topic. Filings and results are all shown."""
_MUCH_REPORTED = 10
"""Recent stories. Of more than this some always lean bad, and few of those are."""
_TONES = {"good": "긍정적 보도", "bad": "부정적 보도", "unclear": "논조 불분명"}


@dataclass(frozen=True)
class OwnItem:
    code: str
    name: str
    held: bool
    item: Published

    @property
    def tone(self) -> str:
        item = self.item
        if item.tone and not item.bad:
            return _TONES[item.tone]
        return "악재" if item.bad else "컨센서스 하회" if item.missed else "호재" if item.grade in "SAB" else ""

    @property
    def when(self) -> str:
        item = self.item
        timed = item.known_at and (item.published_on or item.kind == "실적")
        told = printed(item.known_at) if timed and item.known_at else f"{item.seen_on:%m-%d}"
        return told if item.published_on == item.seen_on else f"{told}, {item.dated}"

    def as_printed(self) -> NewsItem:
        stock = {"code": self.code, "name": self.name, "held": self.held}
        item = {"kind": self.item.kind, "text": self.item.text, "url": self.item.url}
        return NewsItem.model_validate(stock | item | {"tone": self.tone, "when": self.when})


@dataclass(frozen=True)
class OwnNews:
    items: list[OwnItem]
    stories_left_out: int
    told: tuple[str, ...]
    """A key for each recent item, whether this report or an earlier one told it."""


def _previous_cutoff(context: SlotContext) -> datetime:
    if context.slot is Slot.MORNING:
        return context.calendar.cutoff(Slot.EVENING, context.market.day)
    return context.calendar.cutoff(Slot.MORNING if context.slot is Slot.POST_MARKET else Slot.POST_MARKET, context.day)


def _worth_telling(published: list[Published], since: date) -> Iterator[Published]:
    """The worst first, without stories that retell a filing of that day or the day before."""
    filings = (each for each in published if each.kind != "뉴스")
    filed = {("results" if each.kind == "실적" else each.topic, each.seen_on) for each in filings}
    is_much_reported = sum(each.kind == "뉴스" for each in published) > _MUCH_REPORTED
    for item in sorted(published, key=lambda item: (not item.bad, item.tone != "bad", item.tone == "unclear")):
        retells = not item.bad and filed & {(item.topic, item.seen_on), (item.topic, item.seen_on - DAY)}
        is_noise = not item.tone or (item.tone == "unclear" and is_much_reported)
        if item.seen_on >= since and not (item.kind == "뉴스" and (is_noise or retells)):
            yield item


def _digest(item: Published) -> str:
    return sha256(f"{item.kind} {item.identity or item.text}".encode()).hexdigest()[:8]


def own_news(context: SlotContext) -> OwnNews:
    """What the last report had not told, so a late fetch or a missed run loses nothing. Bad news on holdings first."""
    market, files, earlier = context.market, context.inputs.user_files, context.inputs.past.carry.told
    held, items, told, left_out = {each.code for each in files.holdings}, list[OwnItem](), [], 0
    fresh_from = context.calendar.shift(market.day, -context.rules.material.fresh_days)
    codes = sorted({*held, *files.watchlist} & market.names.keys())
    # With no report before, what is new is what came after its time.
    arrivals = Arrivals(market, _previous_cutoff(context)) if earlier is None and codes else None
    shown: set[str] = set()
    for code in sorted(codes, key=lambda code: code not in held):
        topics = set[tuple[str | None, bool]]()
        recent = [(item, _digest(item)) for item in _worth_telling(market.published(code), fresh_from)]
        # Papers retell good news all day, each in its own words. Bad news may have got worse, so it is told again.
        cheered = {
            (item.topic, item.seen_on)
            for item, digest in recent
            if item.tone == "good" and f"{code} {digest}" in (earlier or ())
        }
        for item, digest in recent:
            told.append(key := f"{code} {digest}")
            # A preferred share has its company's news.
            if (company_key := f"{company_code(code)} {digest}") in shown:
                continue
            shown.add(company_key)
            if arrivals.includes(code, item) if arrivals else key not in (earlier or ()):
                if item.kind == "뉴스":
                    if any(each.item.text == item.text for each in items):
                        continue
                    topic = item.topic, item.tone == "good"
                    was_cheered = item.tone == "good" and (item.topic, item.seen_on) in cheered
                    if was_cheered or topic in topics or len(topics) == STORIES_SHOWN:
                        left_out += 1
                        continue
                    topics.add(topic)
                items.append(OwnItem(code, market.names[code], code in held, item.shortened()))
    items.sort(key=lambda each: (not each.held, not each.item.bad, each.item.kind == "뉴스"))
    return OwnNews(items, left_out, tuple(sorted(told)))
