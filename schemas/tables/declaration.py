"""What it takes to declare a table. Import, validation, storage, SQL views and the docs follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

CODE_PATTERN = r"^[0-9][0-9A-Z]{5}$"


class Kind(StrEnum):
    DATE = "date"
    TIMESTAMP = "timestamp"
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    nullable: bool = False
    """A nullable column may also be absent from a file."""
    least: float | None = None
    choices: tuple[str, ...] = ()
    pattern: str | None = None
    past: bool = False
    """A time that cannot be later than its storing."""


@dataclass(frozen=True)
class RowRule:
    """An expectation across columns, as a pandas expression that must hold on every row."""

    meaning: str
    expression: str


@dataclass(frozen=True)
class Knowable:
    """When a row is published: `rule(calendar, *values of columns)`."""

    meaning: str
    columns: tuple[str, ...]
    rule: Callable[..., datetime]
    as_fetched: bool = False
    """It shows how things stood when it was fetched, so one fetched on its own date counts only from then."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    meaning: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    subject: str
    """The column by which features look rows up."""
    dated_by: str
    knowable: Knowable
    row_rules: tuple[RowRule, ...] = ()
    revised: Literal["by_row", "by_snapshot", "never"] = "by_row"
    """A changed row is a correction; or replaces its whole date; or is ignored, so a reprint resets nothing."""
    trading_days_only: bool = False

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]


DATE = Column("date", Kind.DATE, "the exchange's own date")
CODE = Column("code", Kind.TEXT, "six characters, which may include capital letters", pattern=CODE_PATTERN)
