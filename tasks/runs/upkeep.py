"""What keeps a home from growing slow. Every run does it, so it needs no schedule."""

from tasks.llm.cache import prune_answers
from tasks.user_files.setup import Setup
from warehouse.compaction import compact, sweep


def keep_house(setup: Setup) -> None:
    sweep(setup.home)
    compact(setup.home)
    prune_answers(setup.home.cache, setup.settings.retention.model_cache_days)
