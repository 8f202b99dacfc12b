"""The evening report, in the order in which it is read."""

from typing import Any

from tasks.units.evening.macro_axes import MACRO_AXES
from tasks.units.evening.scenarios import SCENARIOS
from tasks.units.evening.validation import VALIDATION
from tasks.units.unit import Unit

UNITS: tuple[Unit[Any], ...] = (MACRO_AXES, VALIDATION, SCENARIOS)
