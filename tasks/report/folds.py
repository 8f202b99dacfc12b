"""The header's lines that ask for nothing. Each folds to one, however much it holds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from schemas.facts import UNKNOWN, Measure, show
from schemas.orders import Fold, Line
from schemas.runs import Gap
from schemas.slots import Slot
from schemas.user_files import UnusedLine
from schemas.verdicts import CALL_NAMES, Call
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.exposure import exposures, held_by_theme, values_of
from tasks.markdown import trade_text
from tasks.report.account import AccountGlance, account
from tasks.tracking.exits import won
from tasks.units.standing import BookStanding
from warehouse.etfs import with_etfs

NAMES_SHOWN = 8
_BLOCKER_NAMES = {
    "VETO_RR": "손절·R:R 미달",
    "VETO_CHART": "차트 부정",
    "VETO_RED_FLAG": "레드 플래그",
    "THEMES_MISSING": "테마 구성 없음",
    "UNKNOWN_NEWS": "뉴스 미확인",
    "UNKNOWN_RESULTS": "실적 미확인",
    "HEAT": "과열",
    "UNKNOWN_HEAT": "과열도 미확인",
    "FALLBACK": "모델 실패",
    "X1": "채권·주식 충돌",
    "X3": "촉매 선반영",
    "X7": "촉매 선반영",
    "MATERIAL_NEGATIVE": "재료 부정",
    "FLOW_NEGATIVE": "수급 부정",
    "G1": "고점 신호",
    "G3": "구조적 재료 없음",
    "G4": "수급 미충족",
}


def some_of(names: Sequence[str], most: int = NAMES_SHOWN, unit: str = "종목") -> str:
    return ", ".join(names[:most]) + f" 외 {len(names) - most}{unit}" * (len(names) > most)


def no_go_fold(context: SlotContext, decisions: Decisions) -> Fold:
    """An input that every stock lacks rules out any GO, so this is where it is named."""
    missing = context.missing_for_all
    reasons = (reason for each in decisions.stocks.values() for reason in each.candidate.own_blockers)
    names = (
        each.text if each.rule in ("MISSING_DOMAIN", "UNKNOWN_RED_FLAG") else _BLOCKER_NAMES.get(each.rule)
        for each in reasons
    )
    common = [f"{name} {count}종목" for name, count in Counter(filter(None, names)).most_common(4)]
    lines = [Line(label="주로 막은 것", text=f"{', '.join(common)} (중복 포함)")] if common else []
    if not missing:
        return Fold(label="GO 없음", text=", ".join(common[:2]) or "조건을 채운 종목 없음", lines=tuple(lines))
    blind = " 보유 종목에 생긴 악재도 놓칠 수 있습니다." * bool(decisions.book.holdings)
    blind += " 실적의 최초 발표일과 선반영 여부도 알 수 없습니다." * ("공시" in missing)
    lines.insert(0, Line(label="이유", text=f"이 자료가 없으면 어느 종목도 GO가 될 수 없습니다.{blind}"))
    return Fold(label="GO 없음", text=f"전 종목 {'·'.join(missing)} {UNKNOWN}", lines=tuple(lines))


def _account_words(glance: AccountGlance, slot: Slot) -> tuple[str, list[Line]]:
    def without(names: Sequence[str], words: str, said: Sequence[str] = ()) -> str:
        others = [name for name in names if name not in said]
        return f" ({words.format(', '.join(others))})" if others else ""

    def share(value: float | None, measure: Measure, of: str = "") -> str:
        return "" if value is None else f"({of}{show(value, measure)})"

    value, change, risk = glance.value, glance.day_change, glance.at_risk
    text = (
        f"평가액 {show(value.krw, Measure.PRICE)}{without(value.without, '{} 미확인')}, "
        f"{'전일' if slot is Slot.MORNING else '당일'} 손익 {show(change.krw, Measure.NET_KRW)}"
        f"{share(glance.day_change_pct, Measure.CHANGE_PCT)}{without(change.without, '{} 미확인', value.without)}"
    )
    lines = []
    if risk.krw is not None or risk.without:
        at_risk = show(risk.krw, Measure.PRICE) + share(glance.at_risk_pct, Measure.LEVEL_PCT, "해당 종목 평가액의 ")
        unbounded = without(risk.without, "손절가 없는 {} 제외", value.without)
        lines.append(Line(label="손절가까지 위험", text=at_risk + unbounded))
    if glance.past_stop:
        lines.append(Line(label="이미 손절가 이하", text=", ".join(glance.past_stop)))
    return text, lines


def account_fold(context: SlotContext, decisions: Decisions) -> Fold | None:
    market, holdings, limit = context.market, decisions.book.holdings, context.rules.tracking.max_theme_pct
    panel = with_etfs(market.view, market.features.panel, [each.code for each in holdings])
    unread = [f"{each.row}행" for each in context.inputs.user_files.unused if each.is_holding and not each.stands_in]
    if not (glance := account(holdings, panel, market.day, unread)):
        return None
    text, lines = _account_words(glance, context.slot)
    themes = exposures(held_by_theme(market, values_of(holdings)), decisions.called("GO"), context.inputs.capital_krw)
    over = [each.theme for each in themes if each.theme and each.pct > limit]
    shares = ", ".join(
        f"{each.theme or '테마 없음'} {show(each.pct, Measure.LEVEL_PCT)}{' (GO 포함)' * bool(each.go_krw)}"
        for each in themes
    )
    lines.append(Line(label="테마 노출", text=f"{shares} (자본 대비, 한도 {show(limit, Measure.LEVEL_PCT)})"))
    return Fold(label="내 계좌", text=text + f". {', '.join(over)} 한도 초과" * bool(over), lines=tuple(lines))


def change_lines(changes: Mapping[str, Sequence[str]]) -> list[Line]:
    """Every change of a GO, and a few of any other kind."""
    return [
        Line(label=label, text=some_of(names, len(names) if "GO" in label else NAMES_SHOWN))
        for label, names in changes.items()
    ]


def _changes(decisions: Decisions, standing: BookStanding) -> dict[str, list[str]]:
    """Names by change. A verdict is about buying, so on a stock that is owned it must not read as an order to sell."""
    owned = {each.code: "모의 보유 중" for each in decisions.book.positions}
    owned |= {each.code: "보유 중" for each in decisions.book.holdings}
    yours = {*owned, *(each.code for each in standing.watched)}
    changes: dict[str, list[str]] = {}
    for change in sorted(
        standing.verdict_changes, key=lambda each: ("GO" not in (each.before, each.after), each.code not in yours)
    ):
        before = CALL_NAMES[change.before] if change.before else "신규"
        note = f" ({owned[change.code]}, 신규 매수 기준)" if change.code in owned and change.after == "PASS" else ""
        changes.setdefault(f"{before} → {CALL_NAMES[change.after]}", []).append(change.name + note)
    for event in standing.ended:
        cause, now = "기한 만료" if event.kind == "wait_expired" else "지지선 이탈", decisions.stocks.get(event.code)
        # Leaving the list changes no verdict.
        label = f"WAIT 추적 종료({cause}){f', 오늘 판정은 {now.call}' if now else ''}"
        changes.setdefault(label, []).append(event.name)
    return changes


def _live_grades(context: SlotContext) -> str:
    counts = Counter(context.inputs.past.live_grades) + Counter(
        each.result for each in context.grades if each.prediction.live
    )
    return " · ".join(f"{name} {counts[name]}" for name in ("HIT", "MISS", "FLAT")) if counts else "채점된 예측 없음"


def verdicts_fold(context: SlotContext, decisions: Decisions, standing: BookStanding, counts: dict[Call, int]) -> Fold:
    reached = [
        f"{each.name} {won(each.price)} {'매수권' if each.kind == 'dip' else '돌파'} → {decision.call}"
        for each, decision in standing.reached
    ]
    lines = (
        *[Line(label="계획한 가격에 도달(주문 아님)", text=some_of(reached, 5))] * bool(reached),
        *change_lines(_changes(decisions, standing)),
        Line(label="실시간 예측 성적", text=_live_grades(context)),
    )
    calls = " · ".join(f"{CALL_NAMES[call]} {n}" for call, n in counts.items() if n or call != "NO_VERDICT")
    return Fold(label=f"판정 {sum(counts.values())}종목", text=calls, lines=lines)


def paper_fold(standing: BookStanding) -> Fold | None:
    trades = [
        Line(label=f"모의 {each.name}", text=trade_text(each)) for each in standing.trades if each.kind != "no_bar"
    ]
    positions = []
    for each, _ in standing.positions:
        levels = f"손절 {won(each.stop)}" + (f", 목표 {won(each.target)}" if each.target else "")
        text = f"수익률 {show(each.return_pct, Measure.CHANGE_PCT)}, {'다음 시가 청산' if each.exit_due else levels}"
        positions.append(Line(label=f"모의 보유 {each.name} {show(each.shares, Measure.SHARES)}", text=text))
    summary = f"보유 {len(positions)}종목 · 변동 {len(trades)}건"
    return Fold(label="모의 매매", text=summary, lines=(*trades, *positions)) if trades or positions else None


def place_of(line: UnusedLine) -> str:
    return f"{line.row}행 ({line.text})" if line.row else "전체"


def _unread_files(unused: Sequence[UnusedLine]) -> Iterator[tuple[str, Line]]:
    others = sorted((line for line in unused if not line.is_holding), key=lambda line: line.file)
    for file, lines in groupby(others, lambda line: line.file):
        yield file, Line(label=f"{file}에서 읽지 못한 줄", text=some_of([place_of(each) for each in lines], 5, "줄"))


def health_fold(gaps: Sequence[Gap], unused: Sequence[UnusedLine]) -> Fold:
    unread = dict(_unread_files(unused))
    words = [f"{', '.join(unread)}에 읽지 못한 줄"] * bool(unread)
    words += [f"빠지거나 오래된 자료 {len(gaps)}건"] * bool(gaps)
    lines = (*unread.values(), *(Line(label="", text=gap.text) for gap in gaps))
    return Fold(label="자료 상태", text=" · ".join(words) or "빠진 자료 없음", lines=lines)
