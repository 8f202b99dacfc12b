"""UNIT 8: tomorrow's board. It only points to what UNITs 5 to 7 have found."""

from dataclasses import dataclass

from tasks.desk.cards import Card
from tasks.desk.desk import Desk
from tasks.units.post_market.cooling import Cooling, Fallen
from tasks.units.standing import Standing
from tasks.units.unit import Draft, Unit

CONDITIONAL_SHOWN = 5
_PARTS = ("즉시 진입 가능", "조건부 대기", "COOLING 재진입 후보", "추적 중단 후보")


@dataclass(frozen=True)
class Board:
    gos: list[Card]
    conditional: list[Card]
    other_waits: int
    reentries: list[Fallen]
    dropped: list[Fallen]


def board_facts(desk: Desk) -> Board:
    standing: Standing = desk.written["6"].facts
    cooling: Cooling = desk.written["7"].facts
    waits = [each.card for each in standing.waiting if each.card and each.card.call == "WAIT"]
    dropped = cooling.by_standing["추적 중단"]
    conditional = [card for card in waits if all(card is not each.card for each in dropped)][:CONDITIONAL_SHOWN]
    return Board(
        gos=standing.gos,
        conditional=conditional,
        other_waits=len(waits) - len(conditional),
        reentries=cooling.by_standing["재진입 후보"],
        dropped=dropped,
    )


def has_all_four_parts(draft: Draft[Board]) -> bool:
    return all(draft.section(f"#### {part}").markdown.strip().count("\n") for part in _PARTS)


def lists_every_go(draft: Draft[Board]) -> bool:
    return draft.section(f"#### {_PARTS[0]}").table_rows == len(draft.facts.gos)


def analyses_nothing_anew(draft: Draft[Board]) -> bool:
    return not draft.says and "/6 긍정" not in draft.markdown


ENTRY_BOARD = Unit(
    id="8",
    title="진입 보드",
    question="내일 진입 가능한 종목이 있는가?",
    needs=("5", "6", "7"),
    facts=board_facts,
    template="post_market/entry_board",
    criteria=(has_all_four_parts, lists_every_go, analyses_nothing_anew),
)
