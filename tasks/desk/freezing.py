"""Fixing what a run may see, so that it can be run again on the same."""

from dataclasses import dataclass
from datetime import date, datetime

from schemas.calendar import Calendar
from schemas.errors import UsageError
from schemas.home import Home
from schemas.inputs import BookName, RunInputs
from schemas.rules import RuleSet, load_rules
from schemas.settings import Settings, load_settings
from schemas.slots import Slot
from schemas.tables.korea import THEMES
from schemas.user_book import UserBook
from tasks.book.files import load_user_book
from warehouse.as_of import History
from warehouse.ledger import Ledger


@dataclass(frozen=True)
class Setup:
    """The home's editable files, read once."""

    home: Home
    settings: Settings
    calendar: Calendar
    rules: RuleSet
    user_book: UserBook

    @classmethod
    def load(cls, home: Home, *, offline: bool = False) -> "Setup":
        settings = load_settings(home)
        settings = settings.model_copy(update={"offline": settings.offline or offline})
        return cls(home, settings, settings.calendar.build(), load_rules(home, settings.rules), load_user_book(home))

    def history(self, batch: int | None = None) -> History:
        return History(self.home, self.calendar, batch)


def require_themes(history: History, day: date, cutoff: datetime) -> None:
    """Membership has no history, and a later snapshot knows which stocks went on to move together."""
    if not history.as_of(cutoff).snapshot(THEMES) and (first := history.as_of(cutoff, hindsight=True).snapshot(THEMES)):
        raise UsageError(
            f"{day} is before the first theme snapshot ({first.date}). "
            "Add --hindsight-themes to use that snapshot; every result is then labelled as hindsight."
        )


def freeze(
    setup: Setup,
    history: History,
    ledger: Ledger,
    slot: Slot,
    day: date,
    book: BookName,
    cutoff: datetime,
    *,
    hindsight: bool,
) -> RunInputs:
    if not hindsight:
        require_themes(history, day, cutoff)
    held = tuple(each for each in setup.user_book.holdings if not each.bought_on or each.bought_on <= day)
    return RunInputs(
        day=day,
        slot=slot,
        cutoff=cutoff,
        batch=history.batch,
        book=book,
        hindsight=hindsight,
        rules=setup.rules,
        calendar=setup.settings.calendar,
        capital_krw=setup.settings.capital_krw,
        user_book=setup.user_book.model_copy(update={"holdings": held}),
        past=ledger.past(day, slot, book),
    )
