"""What keeps a home from growing slow. Every run does it, so it needs no schedule."""

from datetime import datetime

from tasks.llm.cache import prune_answers
from tasks.user_files.setup import Setup
from warehouse.compaction import compact, sweep
from warehouse.ledger import prune_calls


def keep_house(setup: Setup, now: datetime) -> None:
    sweep(setup.home)
    compact(setup.home)
    prune_answers(setup.home.cache, setup.settings.retention.model_cache_days)
    prune_calls(setup.home, setup.settings.retention.call_log_days, now)
