"""News on the user's holdings and watchlist. Each item is told once."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from schemas.orders import NewsItem
from schemas.slots import Slot
from schemas.tables.korea import company_code
from tasks.decisions.context import SlotContext
from tasks.features.arrivals import Arrivals
from tasks.features.published import Published
from tasks.news.stamps import printed

STORIES_SHOWN = 2
"""Of one stock. Filings and results are all shown."""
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


def own_news(context: SlotContext) -> OwnNews:
    """What the last report had not told, so a late fetch or a missed run loses nothing. Bad news on holdings first."""
    market, files, earlier = context.market, context.inputs.user_files, context.inputs.past.carry.told
    held, items, told, left_out = {each.code for each in files.holdings}, [], [], 0
    fresh_from = context.calendar.shift(market.day, -context.rules.material.fresh_days)
    codes = sorted({*held, *files.watchlist} & market.names.keys())
    # With no report before, what is new is what came after its time.
    arrivals = Arrivals(market, _previous_cutoff(context)) if earlier is None and codes else None
    shown: set[str] = set()
    for code in sorted(codes, key=lambda code: code not in held):
        stories, published = 0, market.published(code)
        released_on = {item.seen_on for item in published if item.kind == "실적"}
        for item in sorted(published, key=lambda item: (not item.bad, item.tone != "bad", item.tone == "unclear")):
            retells_results = item.on_results and item.seen_on in released_on
            if item.seen_on < fresh_from or (item.kind == "뉴스" and not item.tone) or retells_results:
                continue
            digest = sha256(f"{item.kind} {item.identity or item.text}".encode()).hexdigest()[:8]
            told.append(key := f"{code} {digest}")
            # A preferred share has its company's news.
            if (company_key := f"{company_code(code)} {digest}") in shown:
                continue
            shown.add(company_key)
            if arrivals.includes(code, item) if arrivals else key not in (earlier or ()):
                stories += item.kind == "뉴스"
                if item.kind != "뉴스" or stories <= STORIES_SHOWN:
                    items.append(OwnItem(code, market.names[code], code in held, item.shortened()))
        left_out += max(stories - STORIES_SHOWN, 0)
    items.sort(key=lambda each: (not each.held, not each.item.bad, each.item.kind == "뉴스"))
    return OwnNews(items, left_out, tuple(sorted(told)))
