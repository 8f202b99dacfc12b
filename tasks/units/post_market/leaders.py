"""UNIT 5: each LEADING group's leader, on six axes."""

from dataclasses import dataclass

from tasks.desk.cards import Card
from tasks.desk.desk import Desk
from tasks.units.post_market import six_axes
from tasks.units.unit import SYNTHESIS, Draft, Unit


@dataclass(frozen=True)
class Leaders:
    profiled: list[Card]
    leaderless: list[str]
    """LEADING groups with no member large and liquid enough."""


def leader_facts(desk: Desk) -> Leaders:
    leading = desk.market.survey.themes.leading
    return Leaders(
        [desk.cards[group.leader_code] for group in leading if group.leader_code],
        [group.name for group in leading if not group.leader_code],
    )


def covers_every_leader(draft: Draft[Leaders]) -> bool:
    return draft.has(*(f"({card.code})" for card in draft.facts.profiled), *draft.facts.leaderless)


LEADERS = Unit(
    id="5",
    title="LEADING 대장주 6축",
    question="LEADING 대장주 각각의 6축 상태와 판정은?",
    needs=(SYNTHESIS,),
    facts=leader_facts,
    jobs=lambda facts: six_axes.moat_jobs("5", facts.profiled),
    template="post_market/leaders",
    criteria=(
        covers_every_leader,
        *six_axes.CRITERIA,
    ),
)
