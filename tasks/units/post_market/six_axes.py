"""The six-axis profile that UNITs 5 and 7 share. Five axes are the domains' verdicts; this agent reads the sixth."""

from collections.abc import Sequence
from typing import Any

from schemas.agents import Stance
from schemas.facts import Item, Sheet
from tasks.agents.domains.material import item_of
from tasks.agents.job import Answer, Job, Prose
from tasks.desk.cards import Card
from tasks.report.markdown import as_text
from tasks.units.unit import Draft

AXIS_HEADINGS = ("1) 차트", "2) 수급", "3) 재료", "4) 구조적 경쟁력", "5) 펀더멘탈", "6) 시장 환경")
_HEADLINES_READ = 3


class Moat(Answer):
    stance: Stance | None
    monopoly: Prose | None
    pricing_power: Prose | None
    bottleneck: Prose | None
    independence: Prose | None


_UNREAD = Moat(stance=None, monopoly=None, pricing_power=None, bottleneck=None, independence=None)


def moat_jobs(unit: str, cards: Sequence[Card]) -> dict[str, Job[Moat]]:
    jobs = {}
    for card in cards:
        sheet, stock = Sheet(stocks={card.code: card.name}), card.stock
        for number, catalyst in enumerate((stock.catalysts or [])[:_HEADLINES_READ], 1):
            sheet.items[f"n{number}"] = item_of(catalyst.item, card.code)
        if stock.business:
            sheet.items["biz"] = Item("사업", stock.business, "companies", None, card.code)
        if sheet.items:
            sheet.about(card.code, "themes", stock.day).state("테마", card.theme or "없음")
            jobs[card.code] = Job(unit, "units/moat", sheet, Moat, lambda: _UNREAD, code=card.code)
    return jobs


def _profiles(draft: Draft[Any], cards: Sequence[Card]) -> list[str]:
    blocks = draft.markdown.split("\n### ")
    starts = [f"{as_text(card.name)} ({card.code})" for card in cards]
    return [
        next((block.removeprefix("### ") for block in blocks if block.removeprefix("### ").startswith(start)), "")
        for start in starts
    ]


def tags_all_six_axes(draft: Draft[Any]) -> bool:
    profiles = _profiles(draft, draft.facts.profiled)
    return all(f"#### {heading} [" in profile for profile in profiles for heading in AXIS_HEADINGS)


def cites_flows_and_their_source(draft: Draft[Any]) -> bool:
    profiles = _profiles(draft, draft.facts.profiled)
    return all(word in profile for profile in profiles for word in ("**패턴**", "**f5d**", "**f20d**", "출처"))


def ends_with_the_verdict_and_prices(draft: Draft[Any]) -> bool:
    cards = draft.facts.profiled
    endings = [profile.partition("#### 판정: ")[2] for profile in _profiles(draft, cards)]
    return all(
        ending.startswith(f"[{card.call}] (") and "/6 긍정)" in ending and "**조건**" in ending and "원" in ending
        for card, ending in zip(cards, endings, strict=True)
    )


CRITERIA = (tags_all_six_axes, cites_flows_and_their_source, ends_with_the_verdict_and_prices)
