"""Rule sets: every threshold of the desk, versioned by a hash that each verdict carries."""

from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from schemas.errors import BadFileError, UsageError, first_problem, suggestion
from schemas.home import Home
from schemas.rules import features
from schemas.rules.synthesis import SynthesisRules
from schemas.rules.tracking import GradingRules, TrackingRules
from schemas.strict import Strict, dotted_fields, read_toml


class RuleSet(Strict):
    name: str = "default"
    synthesis: SynthesisRules = SynthesisRules()
    pool: features.PoolRules = features.PoolRules()
    themes: features.ThemeRules = features.ThemeRules()
    shifts: features.ShiftRules = features.ShiftRules()
    limit_ups: features.LimitUpRules = features.LimitUpRules()
    flow: features.FlowRules = features.FlowRules()
    chart: features.ChartRules = features.ChartRules()
    material: features.MaterialRules = features.MaterialRules()
    fundamentals: features.FundamentalRules = features.FundamentalRules()
    environment: features.EnvironmentRules = features.EnvironmentRules()
    tracking: TrackingRules = TrackingRules()
    grading: GradingRules = GradingRules()

    @cached_property
    def hash(self) -> str:
        return sha256(self.model_dump_json(exclude={"name"}).encode()).hexdigest()[:8]


DEFAULT = RuleSet()
STRICT = RuleSet(
    name="strict",
    synthesis=SynthesisRules(
        go_score=6, near_go_score=5, wait_score=4, cap_weak_material=True, cap_cooling=True, halve_in_risk_off=True
    ),
)
BUILT_IN = {"default": DEFAULT, "strict": STRICT}


def _overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        name: _overlaid(base[name], value) if isinstance(value, dict) and isinstance(base.get(name), dict) else value
        for name, value in changes.items()
    }


def rule_files(home: Home) -> dict[str, Path]:
    return {path.stem: path for path in home.rules.glob("[!.]*.toml")}


def default_base(name: str) -> str:
    return name if name in BUILT_IN else "default"


def load_rules(home: Home, name: str) -> RuleSet:
    """A file in the home's rules folder holds only what it changes in its `base`, by default the set of its name."""
    files = rule_files(home)
    if name not in files:
        if name in BUILT_IN:
            return BUILT_IN[name]
        known = sorted({*BUILT_IN, *files})
        raise UsageError(f"Unknown rule set {name!r}.{suggestion(name, known)} Choose from: {', '.join(known)}.")
    changes = read_toml(files[name])
    base = changes.pop("base", default_base(name))
    if str(base) not in BUILT_IN:
        raise BadFileError(f"{files[name]}: base must be default or strict.")
    try:
        return RuleSet.model_validate(_overlaid(BUILT_IN[base].model_dump(), changes | {"name": name}))
    except ValidationError as error:
        raise BadFileError(f"{files[name]}: {first_problem(error, dotted_fields(RuleSet))}") from None
