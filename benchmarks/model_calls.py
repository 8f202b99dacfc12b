"""A day's tokens, and the time that a model adds: uv run --with tiktoken python -m benchmarks.model_calls HOME

HOME holds the whole market with its texts, through 2026-05-14. It is copied, and not changed.
"""

import json
import sys
from collections import Counter
from math import ceil
from pathlib import Path

from benchmarks.harness import Bench, bench
from schemas.slots import Slot
from tests.support.model_server import ModelServer, Request

EVE, DAY = "2026-05-13", "2026-05-14"
CONCURRENCY = 32
ROUNDS_AFTER_SYNTHESIS = 2
"""The cases and UNITs 3, 5 and 7, then the cases' checks and UNIT 9."""


def tokens(request: Request) -> int:
    """Of the messages and the answer's schema, which providers bill too."""
    import tiktoken

    schema = json.dumps(request.schema, ensure_ascii=False, separators=(",", ":"))
    return len(tiktoken.get_encoding("o200k_base").encode(request.text + schema, disallowed_special=()))


def kind(request: Request) -> str:
    fields = request.schema["properties"]
    return (
        "agents" if "score" in fields else "cases" if "case_for" in fields else "checks" if "p1" in fields else "units"
    )


def day_with_a_model(run: Bench, imported: Path) -> dict[Slot, list[Request]]:
    home, asked = run.copy(imported, "model"), {}
    with ModelServer() as server:
        model = {
            "SIHWANG_LLM__MODEL": "m",
            "SIHWANG_LLM__CONCURRENCY": str(CONCURRENCY),
            "OPENAI_BASE_URL": server.url,
        }
        # The evening before leaves the stocks that are followed, the model's last views, and the cache.
        run.sihwang(home, f"backfill {EVE} {EVE} --slot evening --llm --yes --hindsight-themes", **model)
        for slot in Slot:
            command = f"run {slot} --date {DAY} --json --hindsight-themes"
            server.requests, server.delay = [], 0
            if slot is Slot.POST_MARKET:
                without, server.delay = run.sihwang(run.copy(home, "rule"), command), 1
                timed = run.sihwang(home, command, **model)
            else:
                run.sihwang(home, command, **model)
            asked[slot] = server.requests
    stocks, calls = sum(json.loads(timed.output)["verdicts"].values()), Counter(map(kind, asked[Slot.POST_MARKET]))
    floor = ceil(calls["agents"] / CONCURRENCY) + ROUNDS_AFTER_SYNTHESIS
    detail = f"{timed.seconds:.1f} s, {stocks} stocks, {calls.total()} calls"
    run.row("post-market, 1 s model, a pool stock", timed.seconds / stocks, 0.15, "s", detail)
    detail = f"floor {floor} s; {without.seconds:.1f} s with no model"
    run.row("What the model adds, over its floor", (timed.seconds - without.seconds) / floor, 1.15, "x", detail)
    return asked


def count_tokens(run: Bench, asked: dict[Slot, list[Request]]) -> None:
    for slot, requests in asked.items():
        calls, spent = Counter(map(kind, requests)), Counter[str]()
        for each in requests:
            spent[kind(each)] += tokens(each)
        detail = "; ".join(f"{name} {calls[name]} calls, {count:,}" for name, count in spent.items())
        run.row(f"Tokens in, {slot}", spent.total() / 1000, None, "k", detail)
    run.row("Tokens in, a day", sum(tokens(each) for requests in asked.values() for each in requests) / 1000, 400, "k")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with bench() as ready:
        print("| Work | Measured | Goal | | Detail |\n|---|--:|--:|---|---|")
        count_tokens(ready, day_with_a_model(ready, Path(sys.argv[1]).resolve()))
