"""A newcomer with no key: the generated market behind the loopback providers."""

import json
import re

import pytest
from prefect.artifacts import Artifact

from schemas.calendar import in_seoul
from schemas.slots import Slot
from schemas.tables.korea import STOCK_FLOWS
from tests.support.providers import ROUTES, Providers
from tests.support.providers_data import CALENDAR
from warehouse.as_of import History
from warehouse.readers import query

NEEDED_FOR_A_GO = {
    "themes": ("theme", "테마 구성"),
    "stock flows": ("stock_flows", "종목 수급"),
    "filings": ("filings", "공시"),
}


@pytest.fixture
def day(small_market):
    return small_market.days[-1]


@pytest.fixture
def providers(small_market, day, home, monkeypatch, set_time, each_batch_is_checked_once):
    with Providers(
        {table.name: rows for table, rows in small_market.tables.items()}, in_seoul(day, 16, 5)
    ) as providers:
        set_time(providers.now)
        monkeypatch.setenv("SIHWANG_SOURCES", providers.environment()["SIHWANG_SOURCES"])
        yield providers


def gos(home):
    return query(home, "SELECT code, size FROM verdicts WHERE verdict = 'GO'")


@pytest.mark.soak
def test_a_first_run_reaches_a_full_size_go_and_the_evening_fetches_every_eligible_stocks_flows(
    providers, command, home, day, set_time, market
):
    assert json.loads(command("run", "post-market", "--json"))["status"] == "OK"
    full = {each["code"] for each in gos(home) if each["size"] == "full"}
    # Its catalyst is a quarter read from its report, which earlier reports' year-ago columns show to last.
    read = query(home, "SELECT code FROM earnings GROUP BY code HAVING count(*) >= 5")
    contracts = query(home, "SELECT code FROM filings WHERE kind = 'contract'")
    assert full & {each["code"] for each in read} - {each["code"] for each in contracts}
    assert re.search(r"^\| bars \| \S+ \| passed \| [1-9]", Artifact.get("post-market-quality-gate").data, re.MULTILINE)
    analysed = {each["code"] for each in query(home, "SELECT code FROM verdicts")}
    providers.now = in_seoul(day, 20, 35)
    set_time(providers.now)
    assert json.loads(command("run", "evening", "--json"))["status"] == "OK"
    flows = History(home, CALENDAR).as_of(providers.now).table(STOCK_FLOWS, day, day)
    eligible = {each["code"] for each in json.loads(command("odds", "--json"))}
    assert eligible - analysed and eligible <= set(flows["code"].to_pylist())


def test_a_run_left_without_what_a_go_needs_says_so_first_and_is_mended_by_fetching_again(
    providers, command, home, day, receiver, monkeypatch
):
    monkeypatch.setenv("SIHWANG_NOTIFY__URLS", json.dumps([f"json://{receiver.address}"]))
    signs = [sign for sign, _ in NEEDED_FOR_A_GO.values()]
    providers.faults = {name: "gone" for name, *_ in ROUTES if any(sign in name for sign in signs)}
    printed = command("run", "post-market", expect=3).splitlines()[0]
    report = home.report(day, Slot.POST_MARKET).read_text(encoding="utf-8")
    assert "PARTIAL" in printed and "No GO was possible: fetching failed for themes, stock flows, filings." in printed
    for first_line in (report.splitlines()[0], receiver.got[0].json["title"]):
        assert "GO 불가" in first_line and all(name in first_line for _, name in NEEDED_FOR_A_GO.values())
    assert "업종으로 묶어 표시" in report and "(업종)" in report and not gos(home)
    assert {"THEMES_MISSING" in each["fired"] for each in query(home, "SELECT fired FROM verdicts")} == {True}

    providers.faults = {}
    mended = json.loads(command("rerun", "post-market", "--failed", "--json"))
    assert (mended["status"], mended["revision"]) == ("OK", 2) and gos(home)
    assert receiver.got[-1].json["title"].startswith("정정") and "GO 불가" not in receiver.got[-1].json["title"]
