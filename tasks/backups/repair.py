"""Mending every store of a home, from the others and from its archives."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from schemas.errors import BadFileError, DamagedStoreError, SihwangError
from schemas.facts import plain
from schemas.home import Home
from tasks.backups import copies
from tasks.backups.restore import finish_restoring
from warehouse import archive, batches, lake_repair, ledger_repair, mirror
from warehouse.files import explaining_no_room, lock, replacing, scratch_folder, write_text
from warehouse.lake_repair import Repaired
from warehouse.queries.revisions import current_reports
from warehouse.trades import book_lock


def _put(path: Path, content: bytes) -> None:
    with replacing(path.resolve(), durable=True) as scratch:
        scratch.write_bytes(content)


def _is_lost(path: Path, whole: bytes) -> bool:
    """A file that differs in any other way was edited, or is newer."""
    return not path.exists() or (path.stat().st_size < len(whole) and whole.startswith(path.read_bytes()))


def lost_reports(home: Home) -> Iterator[tuple[Path, str]]:
    """Those that are missing or cut short, each with the ledger's text."""
    for day, slot, text in () if mirror.is_new(home) else current_reports(home):
        if _is_lost(path := home.report(day, slot), plain(text).encode()):
            yield path, plain(text)


def _mend_reports(home: Home, done: Repaired) -> None:
    lost = list(lost_reports(home))
    for path, text in lost:
        write_text(path, text)
    written = len(lost)
    for day, slot, _ in current_reports(home) if home.reports.exists() and not mirror.is_new(home) else ():
        # A backfill writes no page, so one that is missing is not lost.
        if (page := home.report(day, slot, ".html")).exists() and b"</html>" not in page.read_bytes():
            from tasks.report.html import page_of

            write_text(page, page_of(home, day, slot))
            written += 1
    if written:
        done.mended.append(f"Wrote {written:,} files of {home.reports} again.")


def _mend_users_files(home: Home, archives: Sequence[Path], done: Repaired) -> None:
    mended = set[str]()
    for path, contents in sorted(copies.readable(archives), key=lambda each: each[1].taken_at, reverse=True):
        for name, fault in copies.faults(home, contents).items():
            if name not in mended:
                if fault == "cut short":
                    mirror.set_aside(home, home.root / name, keep=True)
                _put(home.root / name, archive.read(path, name))
                mended.add(name)
                done.mended.append(f"Put back {name}, which was {fault}, from {path.name}. Make any later edit again.")
                secrets = (each for each in contents.left_out if each.endswith(f" of {Path(name).name}"))
                done.lost += (f"{each}. Set it again." for each in secrets)


def _put_back_outputs(home: Home, spare: Home, done: Repaired) -> None:
    kept = (path for folder in (spare.reports, spare.outputs_folder) for path in folder.rglob("*") if path.is_file())
    places = {home.root / path.relative_to(spare.root): path for path in kept}
    lost = {place: path for place, path in places.items() if _is_lost(place, path.read_bytes())}
    for place, path in lost.items():
        _put(place, path.read_bytes())
    if lost:
        done.mended.append(f"Put back {len(lost):,} reports and outputs from the backup.")


def _refuse_another_homes(home: Home, spare: Home, path: Path) -> None:
    with suppress(DamagedStoreError):
        if batches.read_manifest(home).identity != batches.read_manifest(spare).identity:
            raise BadFileError(
                f"{path} is of another home, or from before a repair of this one's lake. Restore it into an empty home."
            )


def _replace_lost_lake(home: Home, spare: Home, name: str, done: Repaired) -> None:
    """With no file and no manifest left, nothing else tells what the lake held."""
    if not batches.manifest_path(home).exists() and not batches.files_on_disk(home):
        shutil.copytree(spare.lake, home.lake, dirs_exist_ok=True)
        batches.write_stamp(home)
        done.mended.append(f"Put back the lake as {name} has it.")
        done.lost.append(f"The market data that {name} lacks. Import it, or let a run fetch it.")


def _settle_trades(home: Home, done: Repaired) -> None:
    try:
        with book_lock(home):
            pass
    except DamagedStoreError:
        mirror.set_aside(home, home.trade_journal)
        done.lost.append("Perhaps the last trade that you recorded. Compare `sihwang holdings list` with your broker.")


def repair(home: Home, now: datetime, backup: Path | None = None) -> Repaired:
    """It draws on `backup` and the latest daily copy. Nothing is deleted: what is damaged goes to the quarantine."""
    done = Repaired()
    if not home.root.is_dir():
        raise SihwangError(f"There is no home at {home.root}. To fill one from a backup: sihwang restore FILE")
    with explaining_no_room(home.root), lock(home, "run"), scratch_folder(home, "spares") as folder:
        if finish_restoring(home):
            done.mended.append("Finished a restore that was cut short.")
        for path in home.daily_copies():
            if not archive.is_sound(path):
                done.mended.append(f"Moved {path}, which is damaged, to {mirror.set_aside(home, path).parent}.")
        given = [backup] if backup else []
        spares = {Home(folder / str(n)): path for n, path in enumerate(given + home.daily_copies()[:1])}
        for spare, path in spares.items():
            spare.root.mkdir()
            archive.unpack(path, spare.root)
            if path == backup:
                _refuse_another_homes(home, spare, path)
            _replace_lost_lake(home, spare, path.name, done)
        _mend_users_files(home, given + home.daily_copies(), done)
        for part in (
            lake_repair.repair(home, [each.lake for each in spares]),
            ledger_repair.repair(home, now, list(spares)),
        ):
            done.mended += part.mended
            done.lost += part.lost
        _settle_trades(home, done)
        _mend_reports(home, done)
        for spare in spares:
            _put_back_outputs(home, spare, done)
    return done
