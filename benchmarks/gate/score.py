"""Scores the gate, and then the checking call, on true and false points about the prompts that relay.py saved."""

import argparse
import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from benchmarks.gate.relay import prompt_text
from schemas.facts import plain
from tasks.llm.checking import checking_job, is_supported
from tasks.llm.grounding import Gate
from tasks.llm.points import Point, ShownPoint, points_of
from tasks.llm.prompting import question
from tasks.llm.schema import portable_schema
from warehouse.files import write_text

Case = dict[str, Any]


def _judged(folder: Path, prompt: str, cases: list[Case]) -> Iterator[tuple[str, str, str]]:
    """Each case's kind, what became of it, and its text or why it was refused. Saves the checking call's prompt."""
    sheet, market_names = pickle.loads((folder / "sheets" / f"{prompt}.pickle").read_bytes())
    passed: list[tuple[str, ShownPoint]] = []
    # In an order that tells the checker nothing.
    for case in sorted(cases, key=lambda each: sha256(each["point"]["reading"].encode()).digest()):
        point = Point(**case["point"])
        try:
            passed.append((case["kind"], points_of(Gate(sheet, market_names).compose([point]))[0]))
        except ValueError as error:
            yield case["kind"], "code", str(error)
    if not passed:
        return
    job = checking_job(sheet, [shown for _, shown in passed])
    text = prompt_text(question(job), portable_schema(job.answer))
    asked = folder / "checks" / f"{sha256(text.encode()).hexdigest()[:8]}.txt"
    write_text(asked, text)
    answer = asked.with_suffix(".json")
    rulings = job.answer.model_validate_json(answer.read_bytes()).model_dump() if answer.exists() else {}
    for number, (kind, shown) in enumerate(passed, 1):
        ruling = rulings.get(f"p{number}")
        fate = "unchecked" if not ruling else "shown" if is_supported(shown, ruling) else "checker"
        yield kind, fate, plain(str(shown))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one that your own run of relay.py wrote: its sheets are pickles")
    parser.add_argument("set", type=Path)
    parser.add_argument("--errors", action="store_true", help="list each point that code or the checker got wrong")
    arguments = parser.parse_args()
    by_prompt, rows = defaultdict[str, list[Case]](list), defaultdict[str, Counter[str]](Counter)
    for case in map(json.loads, filter(str.strip, arguments.set.read_text(encoding="utf-8").splitlines())):
        by_prompt[case["prompt"]].append(case)
    for prompt, cases in by_prompt.items():
        for kind, fate, text in _judged(arguments.folder, prompt, cases):
            name, _, where = kind.partition("/")
            for row in [name] if kind == "true" else [name, "~ all false", *[f"~ false in the {where}"] * bool(where)]:
                rows[row][fate] += 1
            if arguments.errors and (fate in ("code", "checker") if kind == "true" else fate != "code"):
                print(f"{kind} | {fate} | {prompt} | {text}")
    print("| Kind | Points | Stopped by code | With the checking call |\n|---|--:|--:|--:|")
    for row, fates in sorted(rows.items(), key=lambda each: (each[0] != "true", each[0])):
        stopped = fates["code"], fates["code"] + fates["checker"]
        alone, both = (f"{count} ({count / fates.total():.1%})" for count in stopped)
        waiting = f"{fates['unchecked']} not yet checked"
        print(f"| {row.lstrip('~ ')} | {fates.total()} | {alone} | {waiting if fates['unchecked'] else both} |")


if __name__ == "__main__":
    main()
