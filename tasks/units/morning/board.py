"""mo7: first picks, watch and avoid. Code alone writes it."""

from dataclasses import dataclass

from tasks.desk.cards import Card
from tasks.desk.desk import Desk
from tasks.units.late_items import LateItems
from tasks.units.standing import Standing
from tasks.units.unit import Draft, Unit

FIRST_PICKS = 3
WAITS_WATCHED = 3


@dataclass(frozen=True)
class Board:
    first_picks: list[Card]
    watch: list[tuple[str, str]]
    avoid: list[tuple[str, str]]


def board_facts(desk: Desk) -> Board:
    standing: Standing = desk.written["mo6"].facts
    items: LateItems = desk.written["mo3"].facts
    signals = desk.written["mo5"].predictions
    nearest = [each.card for each in standing.waiting if each.card and each.card.call == "WAIT"][:WAITS_WATCHED]
    lowered = [each for each in standing.verdict_changes if each.is_downgrade]
    avoid = {each.name: each.item.text for each in items.shown if each.item.bad} | {
        each.name: each.reason for each in lowered
    }
    watch = {card.name: f"{card.call}, {card.verdict.summary}" for card in standing.gos[FIRST_PICKS:] + nearest}
    for each in signals:
        (watch if each.direction == "up" else avoid)[f"{each.theme} 테마"] = (
            f"{'상승' if each.direction == 'up' else '하락'} 시그널 {each.id}"
        )
    return Board(
        standing.gos[:FIRST_PICKS], [pair for pair in watch.items() if pair[0] not in avoid], list(avoid.items())
    )


def picks_at_most_three_gos(draft: Draft[Board]) -> bool:
    picks = draft.facts.first_picks
    return draft.section("## 우선").table_rows == len(picks) <= FIRST_PICKS and all(card.call == "GO" for card in picks)


def has_all_three_parts(draft: Draft[Board]) -> bool:
    return all(draft.section(f"## {part}").markdown.strip().count("\n") for part in ("우선", "관찰", "회피"))


BOARD = Unit(
    id="mo7",
    title="오늘의 보드",
    question="오늘 먼저 볼 것, 지켜볼 것, 피할 것은?",
    needs=("mo3", "mo5", "mo6"),
    facts=board_facts,
    template="morning/board",
    criteria=(picks_at_most_three_gos, has_all_three_parts),
)
