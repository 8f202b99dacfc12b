"""mo7: first picks, watch and avoid, and what comes next. Code alone writes it."""

from dataclasses import dataclass

from schemas.predictions import Prediction
from tasks.decisions.context import SlotContext
from tasks.decisions.stock_decision import StockDecision
from tasks.units.agenda import Agenda, read_agenda
from tasks.units.draft import Draft
from tasks.units.late_items import LateItems
from tasks.units.morning.materials import MATERIALS
from tasks.units.morning.positions import POSITIONS
from tasks.units.morning.signals import SIGNALS
from tasks.units.morning.transfers import TRANSFERS, TransferFacts, told
from tasks.units.needs import PredictionsOf, results_of
from tasks.units.standing import BookStanding
from tasks.units.unit import Unit

FIRST_PICKS = 3
WAITS_WATCHED = 3


@dataclass(frozen=True)
class MorningBoardFacts:
    first_picks: list[StockDecision]
    watch: list[tuple[str, str]]
    avoid: list[tuple[str, str]]
    agenda: Agenda


def board_facts(
    context: SlotContext,
    transfers: TransferFacts,
    items: LateItems,
    signals: tuple[Prediction, ...],
    standing: BookStanding,
) -> MorningBoardFacts:
    nearest = [each.decision for each in standing.waiting if each.decision and each.decision.call == "WAIT"][
        :WAITS_WATCHED
    ]
    lowered = [each for each in standing.verdict_changes if each.is_downgrade]
    avoid = {each.name: each.reason for each in lowered}
    bad = [each for each in items.shown if each.item.bad and each.name not in avoid]
    avoid |= {each.name: each.item.text for each in bad if each.code in context.pool}
    watch = {decision.name: f"{decision.call}, {decision.why}" for decision in standing.gos[FIRST_PICKS:] + nearest}
    for each in signals:
        (watch if each.direction == "up" else avoid)[f"{each.theme} 테마"] = (
            f"{'상승' if each.direction == 'up' else '하락'} 시그널 {each.id}"
        )
    # A fall in the US reaches every theme that follows it, whether or not that became a signal.
    pulled: dict[str, list[str]] = {}
    for theme, pull in transfers.pulls.items():
        if not pull.rose and f"{theme} 테마" in avoid:
            avoid[f"{theme} 테마"] += f", {told(pull)}"
        elif not pull.rose:
            pulled.setdefault(told(pull), []).append(f"{theme} 테마")
    avoided = {*avoid, *(theme for themes in pulled.values() for theme in themes)}
    avoid |= {", ".join(themes): cause for cause, themes in pulled.items()}
    if others := [each.name for each in bad if each.code not in context.pool]:
        avoid[", ".join(others)] = "밤사이 악재 (mo3)"
    return MorningBoardFacts(
        standing.gos[:FIRST_PICKS],
        [pair for pair in watch.items() if pair[0] not in avoided],
        list(avoid.items()),
        read_agenda(context),
    )


def picks_at_most_three_gos(draft: Draft[MorningBoardFacts]) -> bool:
    picks = draft.facts.first_picks
    return draft.section("## 우선").table_rows == len(picks) <= FIRST_PICKS and all(
        decision.call == "GO" for decision in picks
    )


def has_all_three_parts(draft: Draft[MorningBoardFacts]) -> bool:
    return all(draft.section(f"## {part}").markdown.strip().count("\n") for part in ("우선", "관찰", "회피"))


BOARD = Unit(
    id="mo7",
    title="오늘의 보드",
    question="오늘 먼저 볼 것, 지켜볼 것, 피할 것은?",
    needs=results_of(TRANSFERS, MATERIALS, PredictionsOf(SIGNALS), POSITIONS),
    facts=board_facts,
    template="morning/board",
    criteria=(picks_at_most_three_gos, has_all_three_parts),
)
