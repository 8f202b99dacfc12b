"""Rule sets that a monthly review proposes. One changes nothing until it is approved."""

import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from schemas.errors import BadFileError, UsageError, first_problem, suggestion
from schemas.home import Home
from schemas.rules import RuleSet, default_base, load_rules, rule_files
from schemas.rules.synthesis import SynthesisRules
from schemas.settings import load_settings
from schemas.strict import Strict
from tasks.track_record.tuning import with_synthesis
from warehouse.files import lock, replacing, write_text


class ProposedRules(Strict):
    month: date
    rules_hash: str
    based_on: str
    based_on_hash: str
    before: SynthesisRules
    after: SynthesisRules

    @property
    def name(self) -> str:
        return f"review-{self.month:%Y-%m}-{self.rules_hash}"

    @property
    def changes(self) -> dict[str, tuple[float, float]]:
        return changes_between(self.before, self.after)


def changes_between(before: SynthesisRules, after: SynthesisRules) -> dict[str, tuple[float, float]]:
    """The old and the new value, by its name under [synthesis]."""
    pairs = {f"weights.{domain}": (old, getattr(after.weights, domain)) for domain, old in before.weights}
    pairs |= {
        name: (getattr(before, name), getattr(after, name)) for name in SynthesisRules.model_fields if name != "weights"
    }
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


def _folder(home: Home) -> Path:
    return home.rules / "proposed"


def propose(home: Home, month: date, rules: RuleSet, synthesis: SynthesisRules | None) -> ProposedRules | None:
    """A month has one proposal at most. With no `synthesis` an earlier one is withdrawn."""
    path = _folder(home) / f"{month:%Y-%m}.json"
    if synthesis is None:
        path.unlink(missing_ok=True)
        return None
    proposal = ProposedRules(
        month=month,
        rules_hash=with_synthesis(rules, synthesis).hash,
        based_on=rules.name,
        based_on_hash=rules.hash,
        before=rules.synthesis,
        after=synthesis,
    )
    write_text(path, proposal.model_dump_json(indent=2) + "\n")
    return proposal


def _find(home: Home, name: str) -> ProposedRules:
    found = {}
    for path in sorted(_folder(home).glob("[!.]*.json")):
        try:
            proposal = ProposedRules.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise BadFileError(f"{path}: {first_problem(error)}. Delete it, and review that month again.") from None
        found[proposal.name] = proposal
    if name not in found:
        choices = f"Proposed: {', '.join(found)}." if found else "`sihwang review monthly` has proposed none."
        raise UsageError(f"There is no proposal {name!r}.{suggestion(name, found)} {choices}")
    return found[name]


def _document(path: Path | None) -> tomlkit.TOMLDocument:
    return tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path and path.exists() else "")


def _rule_file_text(home: Home, proposal: ProposedRules) -> str:
    """The user's own file, comments and all, with the proposed values in it."""
    document = _document(rule_files(home).get(proposal.based_on))
    document.setdefault("base", default_base(proposal.based_on))
    for name, (_, value) in proposal.changes.items():
        *sections, key = f"synthesis.{name}".split(".")
        table = document
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
    return document.as_string()


def _select(home: Home, name: str) -> None:
    path = home.settings_file.resolve()
    document = _document(path)
    document["rules"] = name
    with replacing(path, durable=True) as scratch:
        scratch.touch()
        # The file may hold notification keys, and be readable by its owner alone.
        with suppress(FileNotFoundError):
            shutil.copymode(path, scratch)
        scratch.write_bytes(document.as_string().encode())


def approve(home: Home, name: str) -> ProposedRules:
    """Write it as a new rule set, and name that in the settings. The old set stays as it is."""
    with lock(home, "approve"):
        proposal, current = _find(home, name), load_rules(home, load_settings(home).rules)
        if current.name == name:
            return proposal
        if current.hash != proposal.based_on_hash or current.name != proposal.based_on:
            raise UsageError(
                f"{name} was judged against {proposal.based_on} ({proposal.based_on_hash}), but the rule set in use "
                f"is now {current.name} ({current.hash}). Run `sihwang review monthly` again."
            )
        path = home.rules / f"{name}.toml"
        if not path.exists():
            write_text(path, _rule_file_text(home, proposal))
        if load_rules(home, name).hash != proposal.rules_hash:
            raise UsageError(f"{path} differs from the proposal. Rename or delete it, and approve again.")
        _select(home, name)
        if load_settings(home).rules != name:
            raise UsageError(
                f"{home.settings_file} now names {name}, but SIHWANG_RULES overrides it. "
                "Remove that from the environment and from .env."
            )
        return proposal
