"""How well headlines are read: `python -m benchmarks.stories LABELS NEWS BARS [--faults]`.

LABELS has a JSON object a line: `id` (see `story_id`), `about` (the codes of its companies) and `tone`.
NEWS and BARS are Parquet files in the import format. They give each story's title, and the listed names of its day.
"""

import argparse
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tasks.news.events import read_event
from tasks.news.names import CompanyNames
from tasks.news.subjects import StorySubject, subjects


class Outcome(NamedTuple):
    title: str
    about: set[str]
    found: set[str]
    is_bad: bool
    called_bad: bool
    called_grave: bool
    tells_a_move: bool

    @property
    def right_company(self) -> bool:
        """It names no company that the story is not about, and at least one that it is about."""
        return self.found <= self.about and bool(self.found) == bool(self.about)


def story_id(url: str, title: str) -> str:
    return hashlib.sha256(f"{url}\n{title}".encode()).hexdigest()[:16]


class Headlines:
    """Stored stories by their ids, read with the listed names of their day."""

    def __init__(self, news: list[Path], bars: Path) -> None:
        self._rows = {story_id(row.url, row.title): row for each in news for row in pd.read_parquet(each).itertuples()}
        first = min(row.first_seen_at for row in self._rows.values()).date()
        listed = pd.read_parquet(bars, columns=["date", "code", "name"], filters=[("date", ">=", first)])
        self._listed = dict(list(listed.groupby("date")))
        self._companies: dict[object, CompanyNames] = {}

    def read(self, story: str) -> tuple[str, list[StorySubject]]:
        row = self._rows[story]
        seen_on = (row.first_seen_at if pd.isna(row.published_at) else row.published_at).date()
        day = max((each for each in self._listed if each <= seen_on), default=min(self._listed))
        if day not in self._companies:
            listed = self._listed[day]
            self._companies[day] = CompanyNames(dict(zip(listed["code"], listed["name"], strict=True)))
        return row.title, subjects(row.title, self._companies[day])


def outcomes(labels: Path, headlines: Headlines) -> Iterator[Outcome]:
    for label in map(json.loads, labels.read_text(encoding="utf-8").splitlines()):
        title, found = headlines.read(label["id"])
        event = read_event(found[0]) if found else None
        yield Outcome(
            title,
            set(label["about"]),
            {each.code for each in found},
            label["tone"] == "bad",
            bool(event and event.tone == "bad"),
            bool(event and event.is_grave),
            bool(event and event.move),
        )


def _share(name: str, flags: list[bool]) -> None:
    print(f"{name}: {sum(flags)} of {len(flags)} ({sum(flags) / max(len(flags), 1):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "news", "bars"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--faults", action="store_true", help="list the stories that were misread")
    given = parser.parse_args()
    read = list(outcomes(given.labels, Headlines([given.news], given.bars)))
    _share("Right company", [each.right_company for each in read])
    _share("No wrong company", [each.found <= each.about for each in read])
    _share("Bad news found", [each.called_bad for each in read if each.is_bad])
    _share("  where no price move is told", [x.called_bad for x in read if x.is_bad and not x.tells_a_move])
    _share("The rest called bad", [each.called_bad for each in read if not each.is_bad])
    _share("The rest called grave", [each.called_grave for each in read if not each.is_bad])
    for each in read if given.faults else ():
        if not each.right_company:
            print(f"company {sorted(each.found)}, not {sorted(each.about)}: {each.title}")
        if each.is_bad != each.called_bad:
            print(f"{'missed' if each.is_bad else 'called bad'}: {each.title}")


if __name__ == "__main__":
    main()
