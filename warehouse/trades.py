"""The user's trades, recorded together with the change to holdings.csv that they make.

The file's new text is staged beside it, a journal names that and the trades, and the rename is the moment at which they
happen. So after a kill the journal tells all: while the staged file is there, nothing has happened.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from schemas.errors import DamagedStoreError
from schemas.home import Home
from schemas.user_files import RealTrade
from warehouse import mirror
from warehouse.files import lock, replace_file, replacing


def _write_durably(path: Path, text: str) -> None:
    with replacing(path, durable=True) as scratch:
        scratch.write_bytes(text.encode())


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.staged")


def _settle_journal(home: Home) -> list[RealTrade]:
    if not home.trade_journal.exists():
        return []
    from warehouse.database import opened

    try:
        journal = json.loads(home.trade_journal.read_bytes())
    except ValueError:
        raise DamagedStoreError(f"{home.trade_journal} is damaged.") from None
    staged = _staged((home.root / journal["file"]).resolve())
    trades = [] if staged.exists() else [RealTrade.model_validate(each) for each in journal["trades"]]
    with opened(home) as db:
        known = {each for (each,) in db.tuples("SELECT id FROM trades")}
        first = db.value("SELECT coalesce(max(number), 0) + 1 FROM trades")
        new = (each for each in trades if each.id not in known)
        db.insert("trades", [each.model_dump() | {"number": n} for n, each in enumerate(new, first)])
    home.trade_journal.unlink()
    staged.unlink(missing_ok=True)
    return trades


@contextmanager
def book_lock(home: Home) -> Iterator[list[RealTrade]]:
    """One writer of the user's files at a time. It yields the trades of a killed command, which it has finished."""
    with lock(home, "book"):
        yield _settle_journal(home)


def write_with_trades(home: Home, path: Path, text: str, trades: Sequence[RealTrade]) -> None:
    """`path` is a file of the home, which may be a link."""
    target = path.resolve()
    if not trades:
        _write_durably(target, text)
        return
    _write_durably(_staged(target), text)
    journal = {"file": path.name, "trades": [each.model_dump(mode="json") for each in trades]}
    _write_durably(home.trade_journal, json.dumps(journal))
    try:
        replace_file(_staged(target), target)
    finally:
        _settle_journal(home)


def recorded_trades(home: Home) -> list[RealTrade]:
    """In the order in which they were recorded."""
    if mirror.is_new(home) and not home.trade_journal.exists():
        return []
    from warehouse.readers import query

    return [RealTrade(**row) for row in query(home, "SELECT * EXCLUDE (number) FROM trades ORDER BY number")]


def note_balances(home: Home, quantities: Mapping[str, int], exported_on: date) -> None:
    """A broker's balance already holds every trade up to its day."""
    from warehouse.database import opened

    with opened(home) as db:
        rows = [{"code": code, "quantity": held, "exported_on": exported_on} for code, held in quantities.items()]
        db.insert("private_balances", rows)


def last_balances(home: Home) -> dict[str, tuple[int, date]]:
    """By code, the shares that the last imported balance held, and its day."""
    from warehouse.database import opened

    with opened(home) as db:
        return {code: (held, day) for code, held, day in db.tuples("FROM private_balances ORDER BY rowid")}
