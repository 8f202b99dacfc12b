"""The action header that tops every report. Code builds it; no model writes a summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemas.agents import DOMAIN_NAMES
from schemas.errors import cause_of
from schemas.orders import Line, OrderSheet
from schemas.runs import Gap, LostInput
from schemas.user_files import UnusedLine
from schemas.verdicts import Call
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.health import find_gaps, lost_inputs
from tasks.markdown import korean_date
from tasks.report import folds
from tasks.report.day import day_lines
from tasks.report.orders import sheet_rows
from tasks.report.own_news import OwnNews, own_news
from tasks.units.result import UnitResult
from tasks.units.standing import standing_facts

_COUNTED: tuple[Call, ...] = ("GO", "WAIT", "PASS", "NO_VERDICT")


@dataclass(frozen=True)
class ActionHeader:
    """The sheet that is printed, and what the ledger and the command line take from it."""

    sheet: OrderSheet
    errors: list[str]
    """What raised."""
    lost: list[LostInput]
    unused: tuple[UnusedLine, ...]
    news: OwnNews
    counts: dict[Call, int]
    gaps: list[Gap]
    hindsight: bool

    @property
    def actions(self) -> list[str]:
        """What a reader might act on. A correction is worth sending only when these change."""
        rows = self.sheet.rows
        held = [f"{row.side} {row.code} {row.name}" for row in rows if row.is_holding and row.side != "HOLD"]
        bought = [
            f"GO {row.code} {row.name} up to {row.price} stop {row.stop:.0f} shares {row.shares or 0}"
            for row in rows
            if row.side in ("BUY", "UNSIZED")
        ]
        held += (f"CHECK {line.file} {line.text}".strip() for line in self.unused if line.is_holding)
        return sorted(held + bought)


def _labels(context: SlotContext, decisions: Decisions, units: Sequence[UnitResult], hindsight: bool) -> list[str]:
    authors = {each.result.author for agent in decisions.agents for each in agent.answers.values()}
    authors |= {each.author for unit in units for each in unit.said.values()}
    analysts = ["모델 분석"] * ("model" in authors) + ["규칙 기반"] * (authors != {"model"})
    spared = sum(all(each.author == "rule" for each in stock.analysis.results) for stock in decisions.stocks.values())
    return [
        " + ".join(analysts) + f"(코드가 이미 거른 {spared}종목)" * bool(spared and "model" in authors),
        f"규칙 {context.rules.name} ({context.rules.hash})",
        *["재현(replay)"] * (context.inputs.mode == "replay"),
        *["사후 스냅샷(hindsight)"] * hindsight,
    ]


def _partial(decisions: Decisions, units: Sequence[UnitResult]) -> list[str]:
    failed = [(DOMAIN_NAMES[each.domain], len(each.stood_in)) for each in decisions.agents]
    unfinished = sorted(each.id for each in units if each.status == "PARTIAL" and not each.raised)
    agents = [f"{name} 에이전트 {count}종목 실패" for name, count in failed if count]
    return agents + [f"UNIT {unit} 미완" for unit in unfinished]


def _errors(decisions: Decisions, units: Sequence[UnitResult]) -> list[str]:
    found = [
        f"{DOMAIN_NAMES[each.domain]} 에이전트가 {len(each.raised)}종목에서 오류({'; '.join(each.causes[:3])}). "
        "그 종목은 이 영역을 모르는 채로 판정해 GO가 될 수 없습니다."
        for each in decisions.agents
        if each.raised
    ]
    stubs = ", ".join(each.id for each in units if each.raised)
    return found + [f"오류로 쓰지 못한 UNIT: {stubs}. 원인은 그 자리에 있습니다."] * bool(stubs)


def _title(context: SlotContext, lost: Sequence[LostInput], is_correction: bool) -> str:
    title = f"{'정정: ' * is_correction}{korean_date(context.day)} {context.slot.korean} 리포트"
    most = "대부분 " * all(each.stocks for each in lost)
    return f"{title}: {most}GO 불가, {', '.join(each.korean for each in lost)}" if lost else title


def _warnings(context: SlotContext, lost: Sequence[LostInput], partial: Sequence[str]) -> list[str]:
    mend = f"sihwang rerun {context.slot} --date {context.day} --failed"
    return [
        *[f"자료를 받지 못한 종목은 GO가 될 수 없습니다. 다시 받기: {mend}"] * bool(lost),
        *[f"{', '.join(partial)}. 모델이 답하지 못한 종목은 GO가 될 수 없습니다."] * bool(partial),
    ]


def _unread(line: UnusedLine) -> Line:
    column = f"{line.column} 칸 확인. " * bool(line.column)
    watch = "마지막으로 읽은 수량·손절가로 감시합니다" if line.stands_in else "손절가를 감시하지 못합니다"
    label = f"보유 종목을 읽지 못함: {line.file} {folds.place_of(line)}"
    return Line(label=label, text=f"{column}{watch}. 원인 보기: sihwang holdings list")


def _day(context: SlotContext) -> tuple[tuple[Line, ...], list[str]]:
    """The orders must arrive even if the day cannot be told."""
    try:
        return tuple(day_lines(context)), []
    except Exception as error:
        return (), [f"오류로 시장 요약을 쓰지 못했습니다({cause_of(error)})."]


def build_header(context: SlotContext, decisions: Decisions, units: Sequence[UnitResult]) -> ActionHeader:
    market, standing, unused = context.market, standing_facts(context, decisions), context.inputs.user_files.unused
    hindsight = market.features.membership.hindsight or bool(market.companies and market.companies.hindsight)
    counts = {call: len(decisions.called(call)) for call in _COUNTED}
    lost, gaps, news = lost_inputs(context), find_gaps(context, decisions), own_news(context)
    day, errors = _day(context)
    errors += _errors(decisions, units)
    late = "시세가 늦게 왔거나 고쳐졌습니다. {}. 앞선 리포트보다 이 내용이 우선합니다."
    folded = (
        folds.account_fold(context, decisions),
        folds.verdicts_fold(context, decisions, standing, counts),
        folds.paper_fold(standing),
        folds.health_fold(gaps, unused),
    )
    sheet = OrderSheet(
        day=context.day,
        slot=context.slot,
        title=_title(context, lost, bool(standing.corrected)),
        labels=tuple(_labels(context, decisions, units, hindsight)),
        warnings=(*_warnings(context, lost, _partial(decisions, units)), *errors),
        corrections=tuple(
            Line(label=f"정정 {each.name}", text=late.format(each.correction)) for each in standing.corrected
        ),
        rows=sheet_rows(context, decisions),
        no_go=None if standing.gos else folds.no_go_fold(context, decisions),
        unread=tuple(_unread(line) for line in unused if line.is_holding),
        news=tuple(each.as_printed() for each in news.items),
        stories_left_out=news.stories_left_out,
        folds=tuple(filter(None, folded)),
        market=day,
    )
    return ActionHeader(sheet, errors, lost, unused, news, counts, gaps, hindsight)
