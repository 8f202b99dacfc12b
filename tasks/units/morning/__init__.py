from typing import Any

UNITS: tuple[Any, ...] = ()
