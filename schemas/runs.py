"""What the ledger keeps of a run."""

from datetime import datetime
from typing import Literal

from pydantic import model_validator

from schemas.frozen import Frozen

Status = Literal["OK", "PARTIAL", "SKIP"]


class Attempt(Frozen):
    """One validated call to a model, or a cached answer in its place."""

    job: str
    code: str = ""
    number: int
    model: str
    prompt: str
    answer: str | None
    """As the model wrote it. Only the call log ever shows a rejected one."""
    failures: tuple[str, ...] = ()
    """Each as `name: what is wrong`. Empty when the answer was accepted."""
    called: bool = True
    """False when nothing was sent: the cache answered, or the model was already known to be down."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    seconds: float = 0
    started_at: datetime | None = None


class Gap(Frozen):
    """An input that a report lacks."""

    table: str
    text: str
    """In Korean, for the report's header: what is missing, and the last good time."""
    english: str

    @model_validator(mode="before")
    @classmethod
    def _stored_in_korean_alone(cls, fields: dict[str, object]) -> dict[str, object]:
        return {"english": fields.get("text"), **fields}


GO_INPUTS = {"themes": "테마 구성", "stock_flows": "종목 수급", "filings": "공시", "news": "뉴스"}
"""The tables without which no stock can be a GO, though the report still arrives."""


class LostInput(Frozen):
    """One of GO_INPUTS that could not be fetched."""

    table: str
    stocks: int | None
    """How many of the analysed stocks lack it, unless all do."""

    @property
    def korean(self) -> str:
        return f"{GO_INPUTS[self.table]} 수집 실패" + (f"({self.stocks}종목)" if self.stocks else "")
