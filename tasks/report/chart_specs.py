"""Which stocks a report charts, and the levels that each chart marks."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import from_json

from schemas.tracking import ACTION_NAMES, Book, HoldingStatus, Position
from schemas.verdicts import Verdict
from tasks.report.candles import Level
from warehouse.rows import VerdictRow


class ChartedVerdict(VerdictRow):
    tp_estimated: bool
    """Only the chart agent's result holds it."""


@dataclass(frozen=True)
class ChartSpec:
    code: str
    name: str
    role: str
    """Empty for a stock that is neither held nor on paper."""
    note: str
    levels: list[Level]
    row: ChartedVerdict | None
    action: str | None = None
    """What the user should do about a holding, if anything."""


def verdict_of(row: VerdictRow) -> Verdict:
    return Verdict.model_validate(
        {**row, "reasons": from_json(row["reasons"]), "conditions": from_json(row["conditions"])}
    )


def with_estimates(verdicts: Sequence[VerdictRow], results: Sequence[str]) -> list[ChartedVerdict]:
    """`results` are the agents', as JSON."""
    estimated = {each["code"] for each in map(from_json, results) if each["domain_specific"].get("tp_estimated")}
    return [{**row, "tp_estimated": row["code"] in estimated} for row in verdicts]


def _levels(*levels: tuple[str, str, float | None]) -> list[Level]:
    return [Level(kind, label, price) for kind, label, price in levels if price]


def verdict_levels(row: ChartedVerdict) -> list[Level]:
    """Only a GO has a price to buy at."""
    limit = row["buy_limit"] if row["verdict"] == "GO" else None
    target = "목표≈" if row["tp_estimated"] else "목표"
    return _levels(("target", target, row["tp"]), ("entry", "상한", limit), ("stop", "손절", row["sl"]))


def holding_levels(target: float | None, cost: float | None, stop: float | None) -> list[Level]:
    return _levels(("target", "목표", target), ("entry", "평단", cost), ("stop", "손절", stop))


def _holding(held: HoldingStatus, row: ChartedVerdict | None) -> ChartSpec:
    levels = holding_levels(*map(held.trusted, ("target", "cost", "stop")))
    action = None if held.action == "HOLD" else ACTION_NAMES[held.action]
    return ChartSpec(held.code, held.name, "내 보유", held.reason, levels, row, action)


def _position(held: Position, row: ChartedVerdict | None) -> ChartSpec:
    levels = _levels(("target", "목표", held.target), ("entry", "진입", held.entry_price), ("stop", "손절", held.stop))
    note = f"청산 예정: {held.exit_due.reason}" if held.exit_due else f"{held.entered_on} 진입"
    return ChartSpec(held.code, held.name, f"모의 보유 D+{held.age_days}", note, levels, row)


def choose_charts(book: Book, verdicts: Sequence[ChartedVerdict]) -> list[ChartSpec]:
    """Holdings, GOs, paper positions, then WAITs, the nearest to a GO first. A stock appears once."""
    rows, whys = {row["code"]: row for row in verdicts}, {each.code: each.why for each in book.stocks}

    def called(call: str) -> list[ChartSpec]:
        found = [verdict_of(row) for row in verdicts if row["verdict"] == call]
        found.sort(key=lambda each: (-sum(c.met for c in each.conditions), -each.weighted_score, each.code))
        return [
            ChartSpec(v.code, v.name, "", whys.get(v.code, v.summary), verdict_levels(rows[v.code]), rows[v.code])
            for v in found
        ]

    holdings = sorted(book.holdings, key=lambda each: each.action == "HOLD")
    specs: dict[str, ChartSpec] = {}
    for spec in (
        *(_holding(each, rows.get(each.code)) for each in holdings),
        *called("GO"),
        *(_position(each, rows.get(each.code)) for each in book.positions),
        *called("WAIT"),
    ):
        specs.setdefault(spec.code, spec)
    return list(specs.values())
