"""The commands online, against the loopback providers."""

import json
from datetime import timedelta

import pytest

from schemas.calendar import in_seoul
from schemas.slots import Slot
from schemas.tables import TABLES
from tasks.quality.conform import conform
from tasks.sources.services import SERVICES
from tests.sources.helpers import YESTERDAY, served_rows
from tests.support import providers_market
from tests.support.model_server import ModelServer
from tests.support.providers import Providers
from tests.support.providers_data import CALENDAR, KEY
from tests.support.providers_market import CODES, DAY
from warehouse import lake
from warehouse.readers import query

WATCHED = CODES[0]


@pytest.fixture(scope="module")
def tables():
    return providers_market.tables()


@pytest.fixture
def providers(tables, home, monkeypatch, set_time, each_batch_is_checked_once):
    """At 16:05 on DAY, with KIS keys and one watched stock."""
    home.root.mkdir()
    (home.root / "watchlist.csv").write_text(f"code\n{WATCHED}\n", encoding="utf-8")
    with Providers(tables, in_seoul(DAY, 16, 5)) as providers:
        set_time(providers.now)
        # The first run reads every filing, so that a second has nothing new to say.
        monkeypatch.setattr("tasks.sources.plans.filing_choice._ALLOWED", 10_000)
        variables = providers.environment(disabled=("yahoo", "fred")) | {"KIS_APP_KEY": KEY, "KIS_APP_SECRET": KEY}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield providers


@pytest.fixture
def used_home(tables, home, providers):
    for name in ("bars", "themes", "companies", "indices", "market_flows", "futures_basis", "program_trading"):
        rows = conform(TABLES[name], served_rows(tables, name, YESTERDAY))
        lake.append(home, TABLES[name], rows, source="import", fetched_at=in_seoul(YESTERDAY, 21), calendar=CALENDAR)
    return home


@pytest.fixture
def disputed_close(tables, providers):
    """KIS gives another close for DAY than Daum does."""
    [bar] = [row for row in served_rows(tables, "bars", DAY, DAY).to_pylist() if row["code"] == WATCHED]
    providers.faults["kis.minutes"] = "differing"
    return bar["high"]


def test_a_first_live_run_again_calls_no_model_adds_no_revision_and_keeps_no_key(
    providers, command, home, set_time, monkeypatch, running_prefect
):
    with ModelServer() as model:
        for name, value in {"SIHWANG_LLM__MODEL": "m", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY}.items():
            monkeypatch.setenv(name, value)
        printed = command("run", "post-market", "--json")
        first, report = json.loads(printed), home.report(DAY, Slot.POST_MARKET).read_bytes()
        providers.now += timedelta(minutes=5)
        set_time(providers.now)
        again = json.loads(command("run", "post-market", "--json"))
    assert (first["date"], first["live"], first["revision"]) == (str(DAY), True, 1)
    assert first["calls"] == len(model.requests) > 0
    assert (again["revision"], again["calls"]) == (1, 0)
    assert home.report(DAY, Slot.POST_MARKET).read_bytes() == report
    files = [path for root in (home.root, running_prefect[0].root) for path in root.rglob("*") if path.is_file()]
    assert KEY not in printed and not [path for path in files if KEY.encode() in path.read_bytes()]


def test_a_close_that_kis_corrects_is_the_one_that_the_verdict_uses(used_home, command, disputed_close):
    (used_home.root / "holdings.csv").write_text("code,quantity,cost,stop\n069500,10,20000,1000\n", encoding="utf-8")
    assert "Closes differ" in command("run", "post-market")
    assert query(used_home, f"SELECT close FROM verdicts WHERE code = '{WATCHED}'") == [{"close": disputed_close}]
    # The same run prices an ETF that is held by its code alone.
    assert "KODEX 200 (069500): 보유" in used_home.report(DAY, Slot.POST_MARKET).read_text(encoding="utf-8")
    # Nothing is left to dispute, so only the header changes.
    assert json.loads(command("rerun", "post-market", "--refresh", "--json"))["changes"] == ["header: text changed"]


@pytest.mark.soak
def test_a_backfill_shows_a_disputed_close_to_the_user_and_in_no_earlier_report(
    used_home, command, disputed_close, providers, set_time
):
    providers.now = in_seoul(DAY, 17)
    set_time(providers.now)
    assert f"{disputed_close:,}(KIS)" in command("backfill", YESTERDAY, DAY, "--slot", "post-market")
    assert "(KIS)" not in used_home.report(YESTERDAY, Slot.POST_MARKET).read_text(encoding="utf-8")


def test_with_every_source_down_the_error_gives_their_causes(used_home, command, providers):
    providers.faults = dict.fromkeys(SERVICES, "broken")
    error = command("run", "post-market", expect=1)
    assert f"last good day is {YESTERDAY}" in error and f"daum: {DAY}: HTTP 500" in error and "--offline" not in error
