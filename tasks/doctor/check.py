"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warn", "fail", "off"]
    """`off` was not tried: it has no key, is disabled, or the run is offline."""
    detail: str
    advice: str = ""
