"""ev2: synthesis again on final flows and late filings, with each flip and the fact that caused it."""

from dataclasses import dataclass

from schemas.agents import AgentResult
from schemas.slots import Slot
from schemas.verdicts import Call
from tasks.desk.cards import Card, best_first
from tasks.desk.desk import Desk
from tasks.desk.limit_up_axes import GradedLimitUp
from tasks.units.late_items import LateItems, late_items, weighing_jobs
from tasks.units.standing import Standing, standing_facts
from tasks.units.unit import SYNTHESIS, Draft, Unit


@dataclass(frozen=True)
class Cause:
    before: str
    after: str
    result: AgentResult


@dataclass(frozen=True)
class Flip:
    card: Card
    before: Call
    causes: list[Cause]


@dataclass(frozen=True)
class Validation:
    follows_post_market: bool
    flips: list[Flip]
    questioned: list[Card]
    """GOs, WAITs and holdings that have a catalyst."""
    late: LateItems
    final_flows: list[Card]
    limit_ups: list[GradedLimitUp]
    standing: Standing


def _flips(desk: Desk) -> list[Flip]:
    earlier = desk.inputs.past.carry
    calls = {each.code: each.verdict for each in earlier.book.stocks}
    flips = []
    for card in best_first([card for card in desk.cards.values() if card.code in earlier.readings]):
        if calls.get(card.code, card.verdict.verdict) != card.verdict.verdict:
            was, now = earlier.readings[card.code], card.readings()
            causes = [
                Cause(was.get(result.domain, "자료 없음"), now[result.domain], result)
                for result in card.analysis.results
                if was.get(result.domain) != now[result.domain]
            ]
            flips.append(Flip(card, calls[card.code], causes))
    return flips


def validation_facts(desk: Desk) -> Validation:
    follows = desk.inputs.past.carry.book.recorded == (desk.day, Slot.POST_MARKET)
    standing = standing_facts(desk)
    held = [card for _, card in standing.holdings if card]
    followed = list(dict.fromkeys(standing.entries + held + desk.called("WAIT")))
    return Validation(
        follows_post_market=follows,
        flips=_flips(desk) if follows else [],
        questioned=[
            card for card in followed if card.analysis.material and card.analysis.material.domain_specific.catalyst
        ],
        late=late_items(desk, desk.calendar.closes_at(desk.day)),
        final_flows=[card for card in followed if card.stock.flow and card.stock.flow.day == desk.day],
        limit_ups=desk.limit_ups,
        standing=standing,
    )


def gives_each_flip_its_cause(draft: Draft[Validation]) -> bool:
    flips, part = draft.facts.flips, draft.section("## 1.")
    return part.has(*(flip.card.name for flip in flips), *(cause.after for flip in flips for cause in flip.causes))


def asks_the_four_questions_of_each_catalyst(draft: Draft[Validation]) -> bool:
    return draft.section("## 3.").table_rows == len(draft.facts.questioned)


def lists_late_filings(draft: Draft[Validation]) -> bool:
    return draft.section("## 4.").table_rows == len(draft.facts.late.shown)


VALIDATION = Unit(
    id="ev2",
    title="재료 검증과 재판정",
    question="각 재료가 구조적인가 일시적인가? 확정 수급으로 판정이 바뀌는가?",
    needs=(SYNTHESIS,),
    facts=validation_facts,
    jobs=lambda facts: weighing_jobs("ev2", facts.late),
    template="evening/validation",
    criteria=(gives_each_flip_its_cause, asks_the_four_questions_of_each_catalyst, lists_late_filings),
)
