"""Base rates by heat and by setup, and each stock's odds."""

from dataclasses import asdict, dataclass
from datetime import date

import pyarrow as pa
from pydantic import TypeAdapter

from schemas.calendar import DAY
from schemas.errors import DamagedStoreError
from schemas.odds import BaseRate, SetupName, StockOdds
from schemas.rules import RuleSet
from schemas.tables.korea import BARS
from tasks.features.odds.precedents import MonthlyPrecedents
from warehouse.as_of import View
from warehouse.derived import DerivedTables


@dataclass(frozen=True)
class DaySignals:
    eligible: frozenset[str]
    heat: dict[str, int]
    """By code, where it is known."""
    setups: dict[str, SetupName]


@dataclass(frozen=True)
class BaseRates:
    rates: dict[str, BaseRate]
    unreadable: bool = False

    @classmethod
    def of(cls, precedents: pa.Table) -> "BaseRates":
        from tasks.features.odds.estimating import estimate_rates  # It brings in SciPy, once a month.

        return cls(estimate_rates(precedents))

    @classmethod
    def known(cls, view: View, rules: RuleSet, day: date) -> "BaseRates":
        """From the outcomes that ended before `day`'s month. A damaged file of past years must stop no report."""
        precedents, last = MonthlyPrecedents(view, rules, day), day.replace(day=1) - DAY
        try:
            stored = DerivedTables(view, BARS, "odds", f"rates {precedents.recipe}")
            if (table := stored.find(date.min, last)) is not None:
                rows = {row["name"]: row for row in table.to_pylist()}
                return cls(TypeAdapter(dict[str, BaseRate]).validate_python(rows))
            found = cls.of(precedents.read())
            if listed := [{"name": name, **asdict(rate)} for name, rate in found.rates.items()]:
                stored.keep(date.min, {last: pa.Table.from_pylist(listed)})
        except (OSError, DamagedStoreError):
            return cls({}, unreadable=True)
        return found

    def by_heat(self, heat: int) -> BaseRate | None:
        return self.rates.get(str(heat))

    def by_setup(self, setup: SetupName) -> BaseRate | None:
        return self.rates.get(setup)

    def odds(self, signals: DaySignals, code: str) -> StockOdds:
        heat, setup = signals.heat.get(code), signals.setups.get(code)
        return StockOdds(
            heat=heat,
            eligible=code in signals.eligible,
            setup=setup,
            by_heat=self.by_heat(heat) if heat else None,
            by_setup=self.by_setup(setup) if setup else None,
            unreadable=self.unreadable,
        )
