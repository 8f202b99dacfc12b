import json

import pytest

from tasks.fund.files import create_fund, fund_names, preset
from tests.fund.helpers import DAYS, allocation, store_closes


def test_create_backfill_show_and_compare(home, sihwang, server, prefect_url):
    store_closes(home, {"AAPL": [10, 10, 12], "KO": [5, 5, 5]})
    server.queue(allocation(AAPL=0.5, CASH=0.5))
    server.script = lambda _: "rubbish"
    common = ("--preset", "deepfund", "--manager", "allocator", "--fee-pct", 0)
    assert sihwang("fund", "create", "m", *common, "--model", "x", "--base-url", server.url)[0] == 0
    assert sihwang("fund", "create", "r", *common)[0] == 0

    code, said, _ = sihwang("fund", "backfill", "m,r", DAYS[0], DAYS[2], "--offline")
    assert code == 3 and "No price, so not traded: AXP, BAC, CVX (3 days)" in said
    days = json.loads(sihwang("fund", "show", "m", "--json")[1])["days"]
    assert [(day["date"], day["value"], day["cash"]) for day in days] == [
        ("2025-08-27", 100_000, 100_000),
        ("2025-08-28", 100_000, 50_000),
        ("2025-08-29", 110_000, 50_000),
    ]
    code, said, _ = sihwang("fund", "run", "--date", DAYS[2], "--offline", "--json")
    assert code == 0 and [each["trades"] for each in json.loads(said)["funds"]] == [0, 0]

    assert "Failed: allocator: json" in sihwang("fund", "show", "m", "--date", DAYS[1])[1]
    assert "+10.00%" in sihwang("fund", "show", "m")[1] and "may remember" in sihwang("fund", "compare")[1]
    (board,) = json.loads(sihwang("fund", "compare", "--json")[1])["boards"]
    assert {each["fund"]: each["failed_days"] for each in board["standings"]} == {"m": 2, "r": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("create", "../up"), "cannot name a fund"),
        (("create", "taken"), "exists already"),
        (("create", "f", "--preset", "nope"), "no preset"),
        (("create", "f", "--cash", "-1"), "cash"),
        (("create", "f", "--assets", "AAPL,aapl"), "listed twice"),
        (("create", "f", "--assets", "005930"), "not a US ticker"),
        (("create", "f", "--preset", "polymarket", "--offline"), "no questions"),
        (
            ("create", "f", "--preset", "polymarket", "--assets", "rain", "--manager", "committee"),
            "needs the allocator",
        ),
        (("show", "takne"), "Did you mean 'taken'"),
        (("compare", "absent"), "no fund"),
    ],
)
def test_bad_input_is_refused_with_its_cause(sihwang, arguments, cause):
    sihwang("fund", "create", "taken")
    code, said, warned = sihwang("fund", *arguments)
    assert (code, said) == (2, "") and cause in warned


def test_the_hidden_twin_that_macos_leaves_on_some_disks_is_no_fund(home):
    create_fund(home, "mine", preset("deepfund"))
    (home.root / "funds" / "._mine.toml").write_bytes(b"\x00\x05\x16\x07")
    assert fund_names(home) == ["mine"]
