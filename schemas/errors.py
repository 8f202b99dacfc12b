"""Failures that a user can act on. Each message gives the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Self

from schemas.causes import cause_in_korean
from schemas.redaction import without_keys

if TYPE_CHECKING:
    from pydantic import ValidationError


class SihwangError(Exception):
    exit_code = 1
    korean = ""
    """For pages and the phone. A class words its kind, and `in_korean` one case."""

    def in_korean(self, text: str) -> Self:
        self.korean = text
        return self


class UsageError(SihwangError):
    """The command, a setting or an argument is wrong."""

    exit_code = 2
    korean = "명령이나 설정이 잘못되었습니다."


class MarketClosedError(UsageError):
    """The day turned out to be no trading day."""

    korean = "그날은 휴장입니다."


class BadFileError(SihwangError):
    """A file cannot be read, or does not hold what it should."""

    korean = "읽을 수 없거나 내용이 잘못된 파일이 있습니다."


class QualityError(SihwangError):
    """A batch failed its table's expectations."""

    korean = "자료가 품질 검사에서 걸러졌습니다."


class MissingBarsError(SihwangError):
    """The day's prices are absent, or cover a fraction of the market."""

    korean = "그날의 시세가 없거나 일부뿐입니다."


class NotRenewedError(SihwangError):
    """A re-run came out worse than the current revision, which stays."""


class HomeVersionError(SihwangError):
    """The home was written by a later release."""

    korean = "더 새 버전이 쓴 폴더입니다. sihwang을 업그레이드하세요."


class DamagedStoreError(SihwangError):
    """Something that the home stores is lost or cannot be read."""

    korean = "저장된 자료가 없어졌거나 손상되었습니다. sihwang repair를 실행하세요."

    def __init__(self, finding: str) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"{self.finding} Run `sihwang repair`."


def cause_of(error: BaseException) -> str:
    """Our own errors and the system's explain themselves; any other needs its type."""
    return without_keys(str(error) if isinstance(error, SihwangError | OSError) else f"{type(error).__name__}: {error}")


def korean_cause_of(error: BaseException) -> str:
    return (error.korean if isinstance(error, SihwangError) else "") or cause_in_korean(cause_of(error))


def suggestion(given: str, choices: Iterable[str]) -> str:
    """A sentence to append that names the nearest choice, or nothing if none is near."""
    nearest = get_close_matches(given, sorted(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def first_problem(error: "ValidationError", known_fields: Iterable[str] = ()) -> str:
    """One line naming the field and the cause. It never quotes the value, which may be a key."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = list(known_fields)
        # A line typed at the end of a TOML file lands in its last section.
        misplaced = [each for each in known if each.rpartition(".")[2] == str(problem["loc"][-1])]
        if len(misplaced) == 1:
            section = misplaced[0].rpartition(".")[0]
            place = f"under [{section}]" if section else "above the first [section]"
            return f"unknown name {field!r}. Did you mean {misplaced[0]!r}? It goes {place}."
        return f"unknown name {field!r}.{suggestion(field, known)}"
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause
