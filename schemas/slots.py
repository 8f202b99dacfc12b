"""The three reports of a trading day."""

from enum import StrEnum


class Slot(StrEnum):
    MORNING = "morning"
    POST_MARKET = "post-market"
    EVENING = "evening"

    @property
    def order(self) -> int:
        return list(Slot).index(self)

    @property
    def file_stem(self) -> str:
        return ("morning_open", "post_market", "evening")[self.order]

    @property
    def korean(self) -> str:
        return ("장전", "장마감", "저녁")[self.order]


CASE_UNITS = {Slot.MORNING: "mo6.5", Slot.POST_MARKET: "6.5", Slot.EVENING: "ev2.5"}
"""The unit that holds a model's case on each stock."""
