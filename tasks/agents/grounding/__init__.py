"""The grounding gate: prose may say only what its sheet holds."""

from collections.abc import Mapping

from schemas.facts import Sheet
from tasks.agents.job import CITATION


class MarketNames:
    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names


class Gate:
    def __init__(self, sheet: Sheet, market_names: MarketNames) -> None:
        self._ids = sheet.facts.keys() | sheet.items.keys()

    def ungrounded(self, text: str, subject: str) -> list[str]:
        return [f"citation: {{{name}}} is not given" for name in CITATION.findall(text) if name not in self._ids]
