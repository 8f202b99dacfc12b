"""`study` fetches the years that the home lacks."""

from datetime import date

import pytest

from flows.progress import PROGRESS, Progress
from flows.study import study
from tests.sources.helpers import assert_holds_what_was_served, lake_files
from tests.support.providers_data import CALENDAR
from tests.support.providers_market import DAY, DAYS

LAST = CALENDAR.shift(DAYS[0], 100)


@pytest.fixture
def studied(home, providers, monkeypatch):
    for name, value in providers.environment().items():
        monkeypatch.setenv(name, value)
    return lambda **options: study(home, providers.now, date(2025, 11, 3), LAST, **options)


def test_a_year_is_one_request_and_is_not_asked_for_again(studied, providers, connect, tables, home):
    steps = []
    token = PROGRESS.set(type("Counted", (Progress,), {"advance": lambda _, stage: steps.append(stage)})())
    try:
        done = studied()
    finally:
        PROGRESS.reset(token)
    assert_holds_what_was_served(connect(), tables, "bars", last=LAST)
    assert len(providers.requests) == len(providers.asked("marcap.year")) == steps.count("Fetching earlier years") == 3
    assert [each[:28] for each in done.warnings] == [f"Could not fetch all of {year}:" for year in (2025, 2024)]
    files = lake_files(home)
    providers.requests.clear()
    assert studied(offline=True).result == done.result and not providers.requests
    assert studied().result == done.result and len(providers.requests) == 2 and lake_files(home) == files


def test_with_marcap_down_an_empty_home_is_told_why(studied, providers):
    providers.faults["marcap"] = "gone"
    with pytest.raises(Exception, match=rf"(?s)Nothing to study.*Could not fetch all of {DAY.year}: .*404"):
        studied()
