"""The six-axis profile of UNITs 5, 7 and ev2. Five axes are the domains' verdicts; this agent reads the sixth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from schemas.agents import Stance
from schemas.facts import FactSheet, Item
from schemas.tables.korea import company_code
from tasks.agents.material import item_of
from tasks.decisions.pool import HOLDING, LEADER
from tasks.decisions.stock_decision import StockDecision
from tasks.features.business import Quotation, present_business
from tasks.features.market import Market
from tasks.features.upcoming.event import DueEvent
from tasks.features.upcoming.stock import stock_events
from tasks.llm.job import Answer, Job, Prose
from tasks.markdown import as_text
from tasks.units.draft import Draft

AXIS_HEADINGS = ("1) 차트", "2) 수급", "3) 재료", "4) 구조적 경쟁력", "5) 펀더멘탈", "6) 시장 환경")
_HEADLINES_READ = 3
_EVENTS_SHOWN = 2


@dataclass(frozen=True)
class Background:
    roles: list[str]
    """A leader's names its group, which need not be its home theme."""
    business: Quotation | None
    theme_reason: Quotation | None
    next_events: list[DueEvent]


def backgrounds(market: Market, decisions: Sequence[StockDecision]) -> dict[str, Background]:
    led = {group.leader_code: group.name for group in market.survey.themes.leading}
    return {
        each.code: Background(
            [f"{led[each.code]} {role}" if role == LEADER else role for role in each.roles],
            present_business(market.view, each.code, market.company(company_code(each.code)), market.companies),
            market.theme_reason(each.code, each.theme) if each.theme else None,
            stock_events(market.view, each.code, each.name)[:_EVENTS_SHOWN],
        )
        for each in decisions
    }


class Profiling(Protocol):
    @property
    def profiled(self) -> list[StockDecision]: ...

    @property
    def backgrounds(self) -> dict[str, Background]: ...


P = TypeVar("P", bound=Profiling)


class Moat(Answer):
    stance: Stance | None
    monopoly: Prose | None
    pricing_power: Prose | None
    bottleneck: Prose | None
    independence: Prose | None


_UNREAD = Moat(stance=None, monopoly=None, pricing_power=None, bottleneck=None, independence=None)


def moat_jobs(unit: str, facts: Profiling) -> dict[str, Job[Moat]]:
    jobs = {}
    for decision in facts.profiled:
        sheet, stock = FactSheet(stocks={decision.code: decision.name}), decision.stock
        for number, catalyst in enumerate((stock.catalysts or [])[:_HEADLINES_READ], 1):
            sheet.items[f"n{number}"] = item_of(catalyst.item, decision.code)
        background = facts.backgrounds[decision.code]
        for name, quoted in (("biz", background.business), ("why", background.theme_reason)):
            if quoted:
                sheet.items[name] = Item("사업", quoted.text, quoted.table, None, decision.code)
        if sheet.items:
            sheet.about(decision.code, "themes", stock.day).state("테마", decision.theme or "없음")
            is_acted_on = decision.call == "GO" or HOLDING in decision.roles
            jobs[decision.code] = Job(
                unit, "units/moat", sheet, Moat, lambda: _UNREAD, code=decision.code, is_checked=is_acted_on
            )
    return jobs


def _profiles(draft: Draft[P], decisions: Sequence[StockDecision]) -> list[str]:
    blocks = draft.markdown.split("\n### ")
    starts = [f"{as_text(decision.name)} ({decision.code})" for decision in decisions]
    return [
        next((block.removeprefix("### ") for block in blocks if block.removeprefix("### ").startswith(start)), "")
        for start in starts
    ]


def tags_all_six_axes(draft: Draft[P]) -> bool:
    profiles = _profiles(draft, draft.facts.profiled)
    return all(f"#### {heading} [" in profile for profile in profiles for heading in AXIS_HEADINGS)


def names_the_next_catalyst(draft: Draft[P]) -> bool:
    return all("- 다음 촉매: " in profile for profile in _profiles(draft, draft.facts.profiled))


def cites_flows_and_their_source(draft: Draft[P]) -> bool:
    profiles = _profiles(draft, draft.facts.profiled)
    return all(word in profile for profile in profiles for word in ("**패턴**", "**f5d**", "**f20d**", "출처"))


def ends_with_the_verdict_and_prices(draft: Draft[P]) -> bool:
    decisions = draft.facts.profiled
    endings = [profile.partition("#### 판정: ")[2] for profile in _profiles(draft, decisions)]
    return all(
        ending.startswith(f"[{decision.call}] (") and "/6 긍정)" in ending and "**조건**" in ending and "원" in ending
        for decision, ending in zip(decisions, endings, strict=True)
    )


CRITERIA = (tags_all_six_axes, names_the_next_catalyst, cites_flows_and_their_source, ends_with_the_verdict_and_prices)
