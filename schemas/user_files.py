"""What the user brings to a run: their holdings, watchlist, themes and map from US sectors."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from pydantic import Field

from schemas.strict import Strict
from schemas.tables.declaration import CODE_PATTERN

HOLDINGS_FILE = "holdings.csv"
US_SECTORS: dict[str, tuple[str, ...]] = {
    "SMH": ("HBM", "반도체 장비", "반도체 재료", "시스템반도체"),
    "XLK": ("온디바이스 AI", "클라우드", "PCB"),
    "XLC": ("게임", "영상콘텐츠", "엔터테인먼트"),
    "XLY": ("백화점", "화장품", "자동차부품"),
    "XLP": ("음식료",),
    "XLE": ("정유", "LNG"),
    "XLF": ("은행", "증권"),
    "XLV": ("제약업체", "의료기기"),
    "XBI": ("면역항암제", "바이오시밀러", "비만치료제"),
    "XLI": ("건설기계", "전력설비"),
    "XLB": ("비철금속", "철강 주요종목", "석유화학"),
    "XLU": ("전선", "전력설비"),
    "ITA": ("방위산업", "우주항공"),
    "LIT": ("2차전지(생산)", "2차전지(소재", "리튬"),
    "URA": ("원자력발전",),
}
US_TO_KOREA = US_SECTORS | {
    "SOXX": US_SECTORS["SMH"],
    "BOTZ": ("로봇",),
    "NVDA": ("HBM", "PCB", "냉각시스템"),
    "MU": ("HBM", "반도체 장비"),
    "TSM": ("시스템반도체", "반도체 장비"),
    "AMD": ("시스템반도체",),
    "AVGO": ("PCB", "광통신"),
    "ASML": ("반도체 장비",),
    "TSLA": ("로봇", "2차전지(생산)", "2차전지(소재", "자율주행"),
    "AAPL": ("아이폰",),
    "CAT": ("건설기계",),
}


class Holding(Strict):
    code: str = Field(pattern=CODE_PATTERN)
    quantity: int = Field(gt=0)
    cost: float = Field(gt=0)
    """The mean price paid for one share."""
    stop: float | None = Field(None, gt=0)
    target: float | None = Field(None, gt=0)
    bought_on: date | None = None
    """Without it, the holding period is unknown."""


Side = Literal["buy", "sell"]


class RealTrade(Strict):
    """One that the user made with real money."""

    id: str
    """Its terms, and its place among trades on the same terms, so that it is recorded once."""
    date: date
    code: str
    side: Side
    quantity: int
    price: float
    realised_krw: int | None
    """Of a sale, after tax and both commissions. None for a purchase, and where the cost is unknown."""
    name: str
    held_after: int
    imported: bool
    account: str = ""
    """The digits that a history gave of its number."""


class UnusedLine(Strict):
    """What a run could not use of the user's files."""

    file: str
    row: int | None = None
    """None for the whole file."""
    column: str = ""
    text: str = ""
    code: str | None = None
    """Its stock, if that much could be read."""
    cause: str
    """In English, for the command line."""
    stands_in: bool = False
    """The holdings as they were last read are still watched."""

    @property
    def is_holding(self) -> bool:
        return self.file == HOLDINGS_FILE


class UserFiles(Strict):
    holdings: tuple[Holding, ...] = ()
    etfs: dict[str, str] = {}
    """By code, the name typed for a holding, where it is an ETF's."""
    watchlist: tuple[str, ...] = ()
    themes: dict[str, tuple[str, ...]] = {}
    """Members' codes by theme."""
    us_to_korea: dict[str, tuple[str, ...]] = US_TO_KOREA
    """By US symbol, the beginnings of the names of the Korean themes that follow it."""
    unused: tuple[UnusedLine, ...] = ()

    def with_stand_ins(self, last_read: Iterable[Holding]) -> "UserFiles":
        """A slip in holdings.csv must not end the watch on a stop, so the holding as last read stands in."""
        holdings, unused, known = list(self.holdings), [], list(last_read)
        for line in self.unused:
            lost = [each for each in known if line.is_holding and (line.row is None or line.code == each.code)]
            holdings += lost
            unused.append(line.model_copy(update={"stands_in": bool(lost)}))
        return self.model_copy(update={"holdings": tuple(holdings), "unused": tuple(unused)})
