"""Reading all that the home stores, to find damage before a run does."""

from collections.abc import Callable

from schemas.errors import SihwangError, cause_of
from schemas.home import Home
from tasks.backups.copies import lost_files
from tasks.backups.repair import lost_reports
from tasks.doctor.check import Check
from warehouse import archive, lake_repair, ledger_repair
from warehouse.lake_repair import Problem
from warehouse.trades import book_lock

_MEND = "Run `sihwang repair`."
_MOST_SHOWN = 3


def _ledger(home: Home) -> list[Problem]:
    if not (found := ledger_repair.problems(home)):
        with book_lock(home):  # It reads the journal of a trade that was cut short.
            pass
    return found


def _reports(home: Home) -> list[Problem]:
    return [Problem(path, f"{path} is missing or cut short.", not path.exists()) for path, _ in lost_reports(home)]


def _users_files(home: Home) -> list[Problem]:
    return [Problem(home.root / each.name, each.finding, each.is_gone) for each in lost_files(home)]


def _daily_copies(home: Home) -> list[Problem]:
    return [Problem(path, f"{path} is damaged.") for path in home.daily_copies() if not archive.is_sound(path)]


def _check(home: Home, name: str, find: Callable[[Home], list[Problem]], fine: str = "whole") -> Check:
    try:
        found = sorted(find(home), key=lambda each: each.harmless)
    except (SihwangError, OSError) as error:
        return Check(name, "fail", cause_of(error))
    if not found:
        return Check(name, "ok", fine)
    texts = [each.text.removesuffix(f" {_MEND}") for each in found[:_MOST_SHOWN]]
    more = f" And {len(found) - _MOST_SHOWN:,} more." * (len(found) > _MOST_SHOWN)
    return Check(name, "warn" if found[0].harmless else "fail", " ".join(texts) + more, _MEND)


def check_stores(home: Home) -> list[Check]:
    checks = [
        _check(home, "lake", lambda home: lake_repair.problems(home, thorough=True)),
        _check(home, "ledger", _ledger),
    ]
    if checks[-1].status != "fail":
        checks.append(_check(home, "reports", _reports))
    if not (daily := home.daily_copies()):
        return [*checks, Check("daily copies", "off", "none: `sihwang schedule` keeps them")]
    kept = f"{len(daily)}, the latest {daily[0].name}"
    return [*checks, _check(home, "your files", _users_files), _check(home, "daily copies", _daily_copies, kept)]
