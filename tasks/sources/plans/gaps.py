"""How a report's header names what could not be fetched."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from schemas.calendar import SEOUL
from schemas.runs import Gap
from schemas.tables.declaration import Table
from schemas.words import Words, alike
from tasks.sources.session import Session

Names = Mapping[str, str]
"""Of stocks, by code."""

KOREAN = {
    "bars": "종목 시세",
    "etf_bars": "ETF 시세",
    "indices": "지수",
    "market_flows": "시장 수급",
    "futures_basis": "선물 베이시스",
    "program_trading": "프로그램 매매",
    "themes": "테마 구성",
    "economic_releases": "경제 지표 일정",
    "companies": "기업 정보·시장경보",
    "filings": "공시",
    "global_prices": "해외 시세",
    "cot": "COT 포지션",
    "stock_flows": "종목 수급",
    "news": "뉴스",
    "market_news": "시장 기사",
    "businesses": "사업 개요·컨센서스",
    "financials": "재무제표",
    "insider_trades": "내부자 지분 변동",
    "checkpoints": "장중 체크포인트",
}
_NAMED = 3


def some_of(names: Sequence[str]) -> Words:
    named, more = ", ".join(names[:_NAMED]), len(names[_NAMED:])
    return Words(named + f" and {more} more" * bool(more), named + f" 외 {more}건" * bool(more))


def span_of(days: Sequence[date]) -> Words:
    if len(days) == 1:
        return alike(f"{days[0]}")
    return Words(f"{len(days)} days from {min(days)} to {max(days)}", f"{min(days)}~{max(days)} 중 {len(days)}일")


def gap_in(table: str, korean: str, english: str, names: Sequence[str]) -> Gap:
    """Each wording has a `{}` for some of the names."""
    listed = some_of(names)
    return Gap(table=table, text=korean.format(listed.korean), english=english.format(listed.english))


def gap(
    session: Session, table: Table, *what: Words, subjects: Iterable[str] = ("",), held_to: date | None = None
) -> Gap:
    """`held_to` is the last day that the lake has, which may have come from an import."""
    times = [each[-1].fetched_at for subject in subjects if (each := session.successes(table, subject))]
    if times:
        at = f"{min(times).astimezone(SEOUL):%Y-%m-%d %H:%M}"
        last_good = Words(f"last fetched {at}", f"마지막 정상 수집 {at}")
    elif held_to:
        last_good = Words(f"stored up to {held_to}", f"마지막 자료 {held_to}")
    else:
        last_good = Words("never fetched", "정상 수집 기록 없음")
    korean = ": " * bool(what) + " ".join(each.korean for each in what)
    english = ": " * bool(what) + " ".join(each.english for each in what)
    return Gap(
        table=table.name,
        text=f"{KOREAN[table.name]} 수집 실패{korean} ({last_good.korean})",
        english=f"Fetching {table.name.replace('_', ' ')} failed{english} ({last_good.english})",
    )


def stock_gaps(session: Session, table: Table, failed: Sequence[str], names: Names) -> list[Gap]:
    return [gap(session, table, some_of([names[code] for code in failed]), subjects=failed)] if failed else []
