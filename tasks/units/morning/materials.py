"""mo3: news and filings since the evening."""

from schemas.slots import Slot
from tasks.units.late_items import LateItems, late_items, weighing_jobs
from tasks.units.unit import Draft, Unit


def grades_and_links_every_item(draft: Draft[LateItems]) -> bool:
    shown = draft.facts.shown
    return draft.table_rows == len(shown) and draft.has(
        *(text for each in shown for text in (each.name, each.theme or ""))
    )


MATERIALS = Unit(
    id="mo3",
    title="밤사이 재료",
    question="밤사이 재료 중 오늘 장에 영향 줄 것?",
    facts=lambda desk: late_items(desk, desk.calendar.cutoff(Slot.EVENING, desk.market.day)),
    jobs=lambda items: weighing_jobs("mo3", items),
    template="morning/materials",
    criteria=(grades_and_links_every_item,),
)
