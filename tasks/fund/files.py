"""Each fund's settings file, and the presets that start one."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from schemas.errors import UsageError, first_problem, suggestion
from schemas.funds import FundSettings
from schemas.home import Home
from schemas.settings import LlmSettings
from schemas.strict import read_toml
from warehouse.files import lock, write_text
from warehouse.funds import stored_terms

_LIVETRADEBENCH = "AAPL MSFT NVDA META JPM V XOM CAT TSLA PG KO AMZN WMT JNJ UNH"
PRESETS: dict[str, dict[str, Any]] = {
    "livetradebench": {"market": "us", "assets": _LIVETRADEBENCH.split(), "cash": 100_000, "manager": "allocator"},
    "deepfund": {
        "market": "us",
        "assets": ["AAPL", "AXP", "BAC", "KO", "CVX"],
        "cash": 100_000,
        "manager": "committee",
    },
    # Questions expire, so its ten are chosen when the fund is created.
    "polymarket": {"market": "polymarket", "cash": 500, "manager": "allocator"},
    "korea": {"market": "korea", "cash": 100_000_000, "manager": "committee"},
}
# One case only, since Windows and macOS would give Alpha and alpha the same file.
_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9가-힣][a-z0-9가-힣._-]{0,59}")


def fund_file(home: Home, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name[:60]!r} cannot name a fund. Use small letters, digits, dots, dashes and underscores.")
    return home.root / "funds" / f"{name}.toml"


def fund_names(home: Home) -> list[str]:
    return sorted(path.stem for path in (home.root / "funds").glob("[!.]*.toml"))


def preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise UsageError(f"There is no preset {name!r}. Choose one of {', '.join(PRESETS)}.")
    return dict(PRESETS[name])


def _checked(written: Mapping[str, Any], place: str) -> FundSettings:
    try:
        settings = FundSettings.model_validate(written)
    except ValidationError as error:
        raise UsageError(f"Bad setting {place}: {first_problem(error, FundSettings.model_fields)}") from None
    try:
        LlmSettings.model_validate(settings.llm)
    except ValidationError as error:
        raise UsageError(f"Bad [llm] setting {place}: {first_problem(error, LlmSettings.model_fields)}") from None
    return settings


def load_fund(home: Home, name: str) -> FundSettings:
    path = fund_file(home, name)
    if not path.exists():
        hint = suggestion(name, fund_names(home)) or f" First: sihwang fund create {name} --preset livetradebench"
        raise UsageError(f"There is no fund {name!r}.{hint}")
    return _checked(read_toml(path), f"in {path}")


def _as_toml(settings: FundSettings) -> str:
    examples = {"fee_pct": "0", "model": '"rule"'}
    lines = []
    for name, value in settings.model_dump(mode="json", exclude={"llm"}).items():
        if settings.manager == "committee" or name not in ("analysts", "planner"):
            line = f"# {name} = {examples[name]}" if value is None else f"{name} = {json.dumps(value)}"
            lines += [f"# {FundSettings.model_fields[name].description}", line, ""]
    overrides = (f"{name} = {json.dumps(value)}" for name, value in settings.llm.items())
    return "\n".join([*lines, f"# {FundSettings.model_fields['llm'].description}", "[llm]", *overrides, ""])


def create_fund(home: Home, name: str, written: Mapping[str, Any]) -> FundSettings:
    path, settings = fund_file(home, name), _checked(written, "for the fund")
    with lock(home, "funds"):
        if path.exists():
            raise UsageError(f"The fund {name!r} exists already, in {path}. Choose another name.")
        write_text(path, _as_toml(settings))
    return settings


def fund_terms(home: Home, name: str) -> FundSettings:
    """What it has run under, or its file if it has not run."""
    return stored_terms(home, name) or load_fund(home, name)
