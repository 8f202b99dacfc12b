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
