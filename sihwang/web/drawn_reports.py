"""Reports as the viewer shows them, kept in the home's cache: a published revision never changes."""

import gzip
import json
import zlib
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from schemas.errors import SihwangError
from schemas.home import Home
from schemas.slots import Slot
from tasks.report.html import Drawn, draw_stored
from warehouse.batches import manifest
from warehouse.files import replacing
from warehouse.queries.revisions import Publication

DAYS_DRAWN_AHEAD = 260


@cache
def _drawing_code() -> bytes:
    """So that an upgrade, or an edited template, draws them again."""
    sources = sorted(each for each in Path(str(files("tasks.report"))).rglob("*") if each.suffix in (".py", ".j2"))
    return sha256(b"".join([version("sihwang").encode(), *map(Path.read_bytes, sources)])).digest()


def _folder(home: Home) -> Path:
    return home.cache / "pages"


def _paths(home: Home, runs: list[Publication]) -> list[Path]:
    drawn_from = _drawing_code() + str(manifest(home).identity).encode()
    stamps = (sha256(drawn_from + f"{run['digest']} {run['published_at']}".encode()).hexdigest()[:16] for run in runs)
    return [
        _folder(home) / f"{run['date']}_{run['slot']}_{run['revision']}_{stamp}.json.gz"
        for run, stamp in zip(runs, stamps, strict=True)
    ]


def drawn_report(home: Home, run: Publication) -> Drawn:
    """A file that cannot be read or written costs only the time to draw."""
    [path] = _paths(home, [run])
    with suppress(OSError, EOFError, ValueError, zlib.error):
        title, body = json.loads(gzip.decompress(path.read_bytes()))
        return Drawn(Markup(title), Markup(body))
    drawn = draw_stored(home, run["date"], Slot(run["slot"]), run["revision"], linked=True)
    with suppress(OSError, SihwangError), replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(json.dumps([drawn.title, drawn.body], ensure_ascii=False).encode(), 4))
    return drawn


def still_to_draw(home: Home, published: list[Publication]) -> list[Publication]:
    """The current revisions of the last days, the newest last. It deletes every other drawing, to bound the cache."""
    days = set(sorted({run["date"] for run in published})[-DAYS_DRAWN_AHEAD:])
    current = list({(run["date"], run["slot"]): run for run in published if run["date"] in days}.values())
    wanted, stored = dict(zip(_paths(home, current), current, strict=True)), set(_folder(home).glob("*.json.gz"))
    for path in stored - wanted.keys():
        with suppress(OSError):
            path.unlink()
    return [run for path, run in wanted.items() if path not in stored]
