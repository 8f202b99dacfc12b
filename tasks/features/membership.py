"""Which stocks belong to which themes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from schemas.facts import without_marks
from schemas.rules.features import ThemeRules
from warehouse.as_of import Snapshot


@dataclass(frozen=True)
class Membership:
    members: dict[str, tuple[str, ...]]
    """Codes by theme, both sorted."""
    themes_of: dict[str, tuple[str, ...]]
    snapshot_date: date | None
    hindsight: bool


def build_membership(snapshot: Snapshot | None, own: Mapping[str, Sequence[str]], rules: ThemeRules) -> Membership:
    """The snapshot's real themes, and the user's own, which add to a theme of the same name."""
    found: dict[str, set[str]] = {}
    for row in snapshot.rows if snapshot else ():
        found.setdefault(without_marks(row.theme), set()).add(row.code)
    found = {name: codes for name, codes in found.items() if not any(word in name for word in rules.not_themes)}
    for name, codes in own.items():
        found.setdefault(without_marks(name), set()).update(codes)
    members = {name: tuple(sorted(found[name])) for name in sorted(found) if len(found[name]) >= rules.min_members}
    themes_of: dict[str, tuple[str, ...]] = {}
    for name, codes in members.items():
        for code in codes:
            themes_of[code] = (*themes_of.get(code, ()), name)
    return Membership(members, themes_of, snapshot.date if snapshot else None, bool(snapshot and snapshot.hindsight))
