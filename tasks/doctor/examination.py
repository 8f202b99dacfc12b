"""Everything that a run depends on, checked in turn: settings, home, sources, stored data and the model."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from operator import attrgetter
from pathlib import Path

from schemas.calendar import SEOUL
from schemas.errors import DamagedStoreError, SihwangError, UsageError
from schemas.home import Home
from schemas.settings import load_keys, load_settings
from schemas.tables import TABLES
from schemas.tables.declaration import Table
from schemas.tables.korea import BARS
from tasks.doctor import agreement, probes, recording
from tasks.doctor.check import Check
from tasks.doctor.model import check_model
from tasks.doctor.stores import check_stores
from tasks.sources.session import Clock, Session
from tasks.sources.web import Exchange
from warehouse import fetches
from warehouse.batches import batches
from warehouse.files import check_format

_LEAST_FREE_BYTES = 500_000_000
_DEADLINE_SECONDS = 90
_AT_ONCE = 64
_USUAL_AGE_DAYS = {"themes": 6, "cot": 10, "global_prices": 2, "financials": 110, "insider_trades": 60, "news": 2}
"""In trading days. Any other table may be one behind."""


def _home(home: Home) -> Check:
    try:
        check_format(home)
        home.root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home.root).close()
    except DamagedStoreError as error:
        return Check("home", "fail", error.finding, "Run `sihwang repair`.")
    except (SihwangError, OSError) as error:
        return Check("home", "fail", str(error), "Set SIHWANG_HOME to a folder that this release can write to.")
    free = shutil.disk_usage(home.root).free
    detail = f"{home.root}, {free / 1e9:.1f} GB free"
    return (
        Check("home", "ok", detail) if free >= _LEAST_FREE_BYTES else Check("home", "warn", detail, "Free some space.")
    )


def _home_and_stores(home: Home) -> list[Check]:
    return [check] if (check := _home(home)).status == "fail" else [check, *check_stores(home)]


def _last_day(home: Home, table: Table) -> date | None:
    return max((batch.last for batch in batches(home, table)), default=None)


def _stored(session: Session, table: Table) -> Check:
    name, last = f"stored: {table.name}", _last_day(session.home, table)
    advice = "Run a slot while online, or import the table."
    if last is None:
        return Check(name, "warn", "nothing", advice) if table is BARS else Check(name, "off", "nothing")
    behind = session.calendar.days_since(last, session.last_published(BARS))
    if behind <= _USUAL_AGE_DAYS.get(table.name, 1):
        return Check(name, "ok", f"up to {last}")
    return Check(name, "warn", f"up to {last}, {behind} trading days behind", advice)


def _last_failures(session: Session) -> list[Check]:
    """Sources whose latest fetch of a table failed, in the past two weeks."""
    recent = fetches.read(session.home, session.calendar.shift(session.today, -10))
    latest = {(each.source, each.table_name): each for each in recent}
    return [
        Check(
            f"{each.source}: {each.table_name}",
            "warn",
            f"failed at {each.fetched_at.astimezone(SEOUL):%Y-%m-%d %H:%M} in Seoul: {each.cause}",
            "Run doctor while online.",
        )
        for each in latest.values()
        if not each.ok
    ]


def _sources(session: Session) -> list[Check]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            probed = {
                feed: [pool.submit(probes.probe, session, feed, route) for route in feed.routes]
                for feed in probes.feeds()
            }
            compared = [pool.submit(check, session) for check in (agreement.closes_between_sources, agreement.calendar)]
            checks = [
                check
                for feed, futures in probed.items()
                for check in probes.with_what_stands_in(feed, [each.result() for each in futures])
            ]
            return sorted(checks, key=attrgetter("name")) + [each.result() for each in compared]
        finally:
            session.web.abandon()


def examine(home: Home, clock: Clock, *, offline: bool, save_to: Path | None = None) -> list[Check]:
    try:
        settings, keys = load_settings(home), load_keys(home)
        sources = settings.sources.model_copy(
            update={"deadline_seconds": min(settings.sources.deadline_seconds, _DEADLINE_SECONDS)}
        )
        settings = settings.model_copy(update={"sources": sources})
        session = Session.open(home, settings, keys, settings.calendar.build(), clock)
    except SihwangError as error:
        return [Check("settings", "fail", str(error), "Correct it, and run doctor again."), *_home_and_stores(home)]
    session = replace(session, offline=offline or session.offline)
    written = str(home.settings_file) if home.settings_file.exists() else "defaults and the environment"
    checks = [Check("settings", "ok", written), *_home_and_stores(home)]
    if any(each.status == "fail" for each in checks):
        return checks
    if session.offline:
        if save_to:
            raise UsageError("--save keeps the sources' replies, and offline there are none.")
        checks.append(Check("sources", "off", "offline: no source was contacted, only what is stored is checked"))
        checks += [_stored(session, table) for table in TABLES.values()] + _last_failures(session)
        checks += [agreement.stored_closes(session, _last_day(home, BARS)), agreement.stored_calendar(session)]
        return [*checks, check_model(session, settings)]
    exchanges: list[Exchange] = []
    if save_to:
        recording.require_empty(save_to)
        session.web.exchanges = exchanges
    started = clock()
    answered = _sources(session)
    if save_to:
        recording.save(save_to, list(exchanges), answered, started, session.secrets)
    return [*checks, *answered, check_model(session, settings)]
