"""mo2: US sectors and large stocks that moved enough to carry over to Korean themes."""

from dataclasses import dataclass
from datetime import date

from schemas.facts import FactSheet, show
from tasks.agents.fact_sheets import add_themes
from tasks.decisions.context import SlotContext
from tasks.features.overnight import Transfer, read_transfers
from tasks.features.themes import Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.markdown import us_sector
from tasks.units.draft import Draft
from tasks.units.needs import NOTHING
from tasks.units.unit import Unit

READ = 4


@dataclass(frozen=True)
class TransferFacts:
    day: date
    sigma: float
    fired: list[Transfer]
    quiet: list[Transfer]
    unknown: list[str]
    main_theme: dict[str, Theme]
    """By the symbol of a sector that fired, the most traded theme that follows it."""
    leading: list[str]
    """Korea's LEADING themes at its last close."""

    @property
    def pulls(self) -> dict[str, Transfer]:
        """By theme, the most unusual of the moves that reach it. That one sets its direction."""
        pulls: dict[str, Transfer] = {}
        for each in self.fired:
            for theme in each.themes:
                pulls.setdefault(theme, each)
        return pulls


def told(transfer: Transfer) -> str:
    assert transfer.move
    return f"미국 {us_sector(transfer.symbol)} {show(transfer.move.change, transfer.move.measure)}"


class Carried(Answer):
    reading: Prose


def transfer_facts(context: SlotContext) -> TransferFacts:
    found = read_transfers(context.market, context.inputs.user_files.us_to_korea)
    measured = [each for each in found if each.move and each.move.sigmas is not None]
    themes = context.market.survey.themes.themes
    return TransferFacts(
        day=context.market.day,
        sigma=context.rules.environment.transfer_sigma,
        fired=[each for each in measured if each.fired],
        quiet=[each for each in measured if not each.fired],
        unknown=[each.symbol for each in found if each not in measured],
        main_theme={each.symbol: themes[each.themes[0]] for each in measured if each.fired and each.themes},
        leading=[name for name, theme in themes.items() if theme.grade == "LEADING"],
    )


def transfer_jobs(facts: TransferFacts) -> dict[str, Job[Carried]]:
    decisive = {each.symbol for each in facts.pulls.values()}
    read = [(each, each.move) for each in facts.fired if each.move and each.symbol in decisive][:READ]
    if not read:
        return {}
    sheet = FactSheet()
    add_themes(sheet, [facts.main_theme[each.symbol] for each, _ in read], facts.day)
    for number, (each, move) in enumerate(read, 1):
        theme = facts.main_theme[each.symbol]
        add = sheet.about("", "global_prices", move.day)
        add.fact(f"s{number}", f"{us_sector(each.symbol)} 등락", move.change, move.measure)
        add.state(f"{us_sector(each.symbol)} 연결 테마", theme.name)

    def by_rule() -> Carried:
        pulls, sentences = facts.pulls, []
        for label, rose in (("하락", False), ("상승", True)):
            if names := [name for name in facts.leading if name in pulls and pulls[name].rose == rose]:
                sentences.append(f"{label} 압력을 받는 LEADING 테마는 {', '.join(names)}.")
        return Carried(reading=" ".join(sentences))

    return {"fired": Job("mo2", "units/transfers", sheet, Carried, by_rule)}


def maps_every_sector_that_fired(draft: Draft[TransferFacts]) -> bool:
    fired = draft.facts.fired
    return draft.table_rows == len(fired) and draft.has(*(theme for each in fired for theme in each.themes))


def names_sectors_without_data(draft: Draft[TransferFacts]) -> bool:
    return draft.has(*draft.facts.unknown)


TRANSFERS = Unit(
    id="mo2",
    title="미국 섹터 전이",
    question="미장 섹터 → 한국 테마 전이?",
    needs=NOTHING,
    facts=transfer_facts,
    jobs=transfer_jobs,
    template="morning/transfers",
    criteria=(maps_every_sector_that_fired, names_sectors_without_data),
)
