"""What a backfill with a model is likely to use."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from schemas.settings import LlmSettings
from schemas.slots import Slot

# For a pool of about 100 stocks, with a few cases: see benchmarks/model_calls.py. The output is a guess.
# After the post-market, the evening asks only what new data has changed.
_CALLS = {Slot.MORNING: 30, Slot.POST_MARKET: 200, Slot.EVENING: 100}
_CALLS_SAVED_IN_THE_EVENING = 60
_INPUT_TOKENS, _OUTPUT_TOKENS = 2_000, 350


class ModelUse(NamedTuple):
    calls: int
    tokens: int
    usd: float | None


def _calls(slots: Collection[Slot]) -> int:
    saved = _CALLS_SAVED_IN_THE_EVENING if {Slot.POST_MARKET, Slot.EVENING} <= set(slots) else 0
    return sum(_CALLS[slot] for slot in slots) - saved


def estimate(llm: LlmSettings, slots_by_day: Iterable[Collection[Slot]]) -> ModelUse:
    calls = sum(map(_calls, slots_by_day))
    usd = None
    if llm.usd_per_million_input is not None and llm.usd_per_million_output is not None:
        usd = calls * (_INPUT_TOKENS * llm.usd_per_million_input + _OUTPUT_TOKENS * llm.usd_per_million_output) / 1e6
    return ModelUse(calls, calls * (_INPUT_TOKENS + _OUTPUT_TOKENS), usd)
