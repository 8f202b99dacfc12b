"""New filings and headlines, as the morning and the evening both list and read them."""

from dataclasses import dataclass
from datetime import date, datetime

from schemas.facts import FactSheet
from tasks.agents.material import item_of
from tasks.decisions.context import SlotContext
from tasks.features.arrivals import Arrival, Arrivals
from tasks.llm.job import Answer, Job, Prose

SHOWN = 12
RESULTS_SHOWN = 6
SURPRISES_SHOWN = 15
"""Each way, as are RESULTS_SHOWN."""
READ = 6


@dataclass(frozen=True)
class LateItems:
    day: date
    shown: list[Arrival]
    """Results in both directions, the weightiest of the rest, and any filing, result or bad news of the pool."""
    left_out: int
    weighty: list[Arrival]
    """All bad news and every S or A item, shown or not."""
    analysed: list[str]
    """The codes of the weighty that are in the pool."""
    has_undated_news: bool


class Weighing(Answer):
    reading: Prose


def late_items(context: SlotContext, since: datetime, results_since: datetime | None = None) -> LateItems:
    arrivals = Arrivals(context.market, since, results_since).by_stock()
    # A D is any story that names the stock and reports no event. One with no date is often weeks old.
    dated = (each for each in arrivals if each.item.kind != "실적" and each.item.published_on)
    chosen = [each for each in dated if each.item.label != "D"][:SHOWN]
    results = sorted((each for each in arrivals if each.item.kind == "실적"), key=lambda each: -each.value_krw)
    for against in (True, False):
        alike = [each for each in results if (each.item.bad or each.item.missed) == against]
        chosen += (
            alike[:RESULTS_SHOWN] + [each for each in alike if each.item.missed or each.item.beat][:SURPRISES_SHOWN]
        )
    codes = {each.code for each in chosen}
    shown = [
        each
        for each in arrivals
        if each.code in codes or (each.code in context.pool and (each.item.bad or each.item.kind != "뉴스"))
    ]
    weighty = [each for each in arrivals if each.item.bad or each.item.grade in "SA"]
    analysed = [each.code for each in weighty if each.code in context.pool]
    undated = any(each.item.kind == "뉴스" and not each.item.published_on for each in arrivals)
    return LateItems(context.market.day, shown, len(arrivals) - len(shown), weighty, analysed, undated)


def weighing_jobs(unit: str, items: LateItems) -> dict[str, Job[Weighing]]:
    bad, rest = ([each for each in items.shown if each.item.bad == is_bad] for is_bad in (True, False))
    if not (read := [*bad[: max(READ // 2, READ - len(rest))], *rest][:READ]):
        return {}
    sheet = FactSheet(stocks={each.code: each.name for each in read})
    for number, each in enumerate(read, 1):
        sheet.items[f"n{number}"] = item_of(each.item, each.code)
        add = sheet.about(each.code, "themes", items.day)
        add.state("등급", each.item.label)
        add.state("테마", each.theme or "없음")

    def by_rule() -> Weighing:
        parts = []
        for label, is_bad in (("악재", True), ("A급 이상", False)):
            if names := [
                each.name for each in items.weighty if each.item.bad == is_bad and each.code in items.analysed
            ]:
                parts.append(f"분석 종목 중 {label}: {', '.join(names)}.")
        return Weighing(reading=" ".join(parts))

    return {"items": Job(unit, "units/late_items", sheet, Weighing, by_rule)}
