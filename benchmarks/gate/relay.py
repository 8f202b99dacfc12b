"""Plays a day against a folder: each prompt is saved there, and each answer found there is served on loopback."""

import argparse
import json
import pickle
import shutil
import tempfile
from collections import Counter
from datetime import date
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from unittest.mock import patch

from schemas.facts import plain
from schemas.home import Home
from schemas.settings import LlmSettings
from schemas.slots import Slot
from tasks.decisions.stock_decision import best_first
from tasks.fund.files import create_fund, preset
from tasks.fund.running import plan, run_fund
from tasks.llm import analyst, prompting
from tasks.llm.grounding import MarketNames
from tasks.llm.job import Job
from tasks.llm.review import RejectedError, review
from tasks.llm.schema import portable_schema
from tasks.user_files.setup import Setup
from tests.support.model_server import ModelServer, Request
from tests.support.runs import LONG_AFTER, play
from warehouse.files import write_text

_FUND_STOCKS = 2


def prompt_text(messages: list[prompting.Message], schema: dict[str, Any]) -> str:
    return f"{prompting.transcript(messages)}\n\n[schema]\n{json.dumps(schema, ensure_ascii=False)}\n"


class Relay:
    def __init__(self, folder: Path) -> None:
        self.folder, self.record = folder, folder / "first_answers.json"
        self.jobs: dict[str, tuple[str, Job[Any]]] = {}
        """With their names, by the text of the question."""
        self.first_failures = json.loads(self.record.read_bytes()) if self.record.exists() else {}
        """By name. An answer is judged once, so that mending it later does not improve the count."""
        for part in ("prompts", "sheets"):
            (folder / part).mkdir(parents=True, exist_ok=True)

    def question(self, job: Job[Any]) -> list[prompting.Message]:
        messages = prompting.question(job)
        text = messages[1]["content"]
        self.jobs[text] = f"{job.prompt.replace('/', '-')}-{sha256(text.encode()).hexdigest()[:8]}", job
        return messages

    def respond(self, request: Request) -> str | None:
        """With no answer on file, a neutral one stands in, so that the day goes on."""
        messages = request.body["messages"]
        name, job = self.jobs[messages[1]["content"].partition("\n\nJSON schema: ")[0]]
        name += ".retry" * request.is_retry
        write_text(self.folder / "prompts" / f"{name}.txt", prompt_text(messages, portable_schema(job.answer)))
        answer = self.folder / "answers" / f"{name}.json"
        return answer.read_text(encoding="utf-8") if answer.exists() else None

    def review(self, raw: str, job: Job[Any], market_names: MarketNames) -> Any:
        name, failures = self.jobs[prompting.question(job)[1]["content"]][0], ()
        (self.folder / "sheets" / f"{name}.pickle").write_bytes(pickle.dumps((job.sheet, market_names)))
        try:
            return review(raw, job, market_names)
        except RejectedError as rejected:
            failures = rejected.failures
            raise
        finally:
            if (self.folder / "answers" / f"{name}.json").exists():
                self.first_failures.setdefault(name, failures)


def _play(home: Home, day: date, url: str, folder: Path) -> None:
    reports = play(home, day, llm=LlmSettings(model="relay", base_url=url), hindsight=True, may_raise=True)
    for (_, slot), report in reports.items():
        write_text(folder / "reports" / f"{slot.value}.md", plain(report.markdown))
    best = best_first(list(reports[day, Slot.EVENING].decisions.stocks.values()))[:_FUND_STOCKS]
    terms = preset("korea") | {"assets": [each.code for each in best], "model": "relay", "llm": {"base_url": url}}
    setup = Setup.load(home, offline=True)
    for name, own in {"relay-c": {}, "relay-p": {"planner": True}, "relay-a": {"manager": "allocator"}}.items():
        create_fund(home, name, terms | own)
        run_fund(setup, setup.history(), plan(setup, name, day, day, LONG_AFTER), lambda: LONG_AFTER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="it is copied, and left as it is")
    parser.add_argument("day", type=date.fromisoformat)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    shutil.rmtree(arguments.folder / "prompts", ignore_errors=True)
    relay = Relay(arguments.folder)
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        home = Home(Path(shutil.copytree(arguments.home, Path(scratch) / "home")))
        # The evening before leaves the stocks that are followed, and a view of each to look back on.
        eve = Setup.load(home, offline=True).calendar.shift(arguments.day, -1)
        play(home, eve, slots=[Slot.EVENING], llm=LlmSettings(model="relay", base_url=server.url), hindsight=True)
        shutil.rmtree(home.cache)
        server.script, observed = relay.respond, partial(patch.object, analyst)
        with observed("review", relay.review), observed("prompting", wraps=prompting, question=relay.question):
            _play(home, arguments.day, server.url, relay.folder)
    write_text(relay.record, json.dumps(relay.first_failures, ensure_ascii=False, indent=1))
    answered = Counter(name[:-9] for name in relay.first_failures)
    refused = Counter(name[:-9] for name, failures in relay.first_failures.items() if failures)
    print("| Kind | Prompts | Answered | Refused at first |\n|---|--:|--:|--:|")
    for kind, count in sorted(Counter(name[:-9] for name, _ in relay.jobs.values()).items()):
        print(f"| {kind} | {count} | {answered[kind]} | {refused[kind]} |")
    print(f"| all | {len(relay.jobs)} | {answered.total()} | {refused.total()} |")


if __name__ == "__main__":
    main()
