"""Scores the grounding gate on a set of sentences, by kind. README.md beside this file gives the format."""

import argparse
import tomllib
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import duckdb

from schemas.facts import Fact, Item, Measure, Sheet
from tasks.agents.grounding import Gate, MarketNames

FIGURE_KINDS = ("digit", "direction", "scale", "unit", "other_stock", "stale", "words")


def sheet_of(written: dict) -> Sheet:
    sheet = Sheet(
        stocks=written.get("stocks", {}), states=written.get("states", {}), verdicts=written.get("verdicts", {})
    )
    for name, (subject, label, value, measure, *day) in written.get("facts", {}).items():
        as_of: date = day[0] if day else written["date"]
        sheet.facts[name] = Fact(label, value, Measure(measure), "set", as_of, subject)
    for name, (subject, kind, text, *day) in written.get("items", {}).items():
        sheet.items[name] = Item(kind, text, "set", day[0] if day else None, subject)
    return sheet


def judged(path: Path, more_names: dict[str, str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each sentence's kind and text, and the gate's objections."""
    written = tomllib.loads(path.read_text(encoding="utf-8"))
    names = more_names | written.get("market", {})
    for each in written["sheet"]:
        names |= each.get("stocks", {})
    market = MarketNames(names)
    for each in written["sheet"]:
        gate = Gate(sheet_of(each), market)
        for line in filter(str.strip, each["sentences"].splitlines()):
            kind, _, text = (part.strip() for part in line.partition("|"))
            yield kind, text, gate.ungrounded(text, each.get("subject", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--bars", help="a Parquet file with code and name columns: the whole market's names")
    parser.add_argument("--errors", action="store_true", help="list each sentence that was judged wrongly")
    arguments = parser.parse_args()
    names = duckdb.read_parquet(arguments.bars).select("code, name").distinct().fetchall() if arguments.bars else []
    total, refused = Counter[str](), Counter[str]()
    for kind, text, failures in judged(arguments.set, dict(sorted(names))):
        for row in (kind, *["all false figures"] * (kind in FIGURE_KINDS), *["all false"] * (kind != "true")):
            total[row] += 1
            refused[row] += bool(failures)
        if arguments.errors and bool(failures) == (kind == "true"):
            print(f"{kind} | {text} {failures}")
    print("| Kind | Sentences | Refused | Share |\n|---|---:|---:|---:|")
    for row in sorted(total, key=lambda row: (row != "true", row.startswith("all "), row)):
        print(f"| {row} | {total[row]} | {refused[row]} | {refused[row] / total[row]:.1%} |")


if __name__ == "__main__":
    main()
