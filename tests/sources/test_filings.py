"""Filings with a key and without: their kinds and sizes, one row for each, and the record of what was searched."""

from datetime import timedelta

import pandas as pd
import pytest

from schemas.calendar import in_seoul
from schemas.errors import QualityError
from schemas.tables.korea import FILING_SEARCHES, FILINGS
from tasks.forms.kinds import kind_of
from tasks.importing.importer import import_files
from tasks.sources.plans import filings
from tests.sources.helpers import as_set, assert_holds_what_was_served, causes, lake_files
from tests.support import providers_dart
from tests.support.providers_data import CALENDAR, Data, compact
from tests.support.providers_market import CODES, DAY, NAMES, POOL
from warehouse.filings import end_of, filings_of, searched_to

CODE, QUIET = CODES[:2]
ONE = {CODE: NAMES[CODE]}
START = CALENDAR.shift(DAY, -60)
TITLE = "단일판매ㆍ공급계약체결"
SIGNED_ON = CALENDAR.shift(DAY, -5)
SITES = ("kind", "dart_site")
TOMORROW = CALENDAR.shift(DAY, 1)
SIZE = (6_300_000_000, 31.5)


def sizes(session, cutoff):
    rows = session.lake().history.as_of(cutoff).table(FILINGS, SIGNED_ON, SIGNED_ON)
    return {size[1:] for size in as_set(rows, ["kind", "amount_krw", "size_pct"]) if size[0] == "contract"}


def test_an_older_contract_is_sized_once_when_its_stock_joins_the_pool(providers, connect):
    session = connect("dart")
    assert filings.filings(session, DAY, DAY) == [] and sizes(session, providers.now) == {(None, None)}
    for fault in ("empty", "html", "error", "broken", "not ready"):
        providers.faults["dart.document"] = fault
        [gap] = filings.pool_filings(connect("dart", disabled=SITES), DAY, DAY, POOL)
        assert gap.text == "계약·증자 규모 수집 실패: 가상개전자"
    providers.faults = {}
    providers.requests.clear()
    assert filings.pool_filings(session, DAY, DAY, POOL) == filings.pool_filings(session, DAY, DAY, POOL) == []
    assert sizes(session, providers.now) == {SIZE} and len(providers.requests) == 1


def test_a_backfill_searches_for_a_company_that_the_markets_list_has_dropped(providers, connect, serve):
    def without_it(request):
        rows = providers_dart.filings(request)
        return rows | {"list": [row | {"stock_code": QUIET} for row in rows["list"]]} if "list" in rows else rows

    serve("opendart.*/list.json", without_it)
    session, past = connect("dart"), CALENDAR.shift(DAY, -1)
    assert filings.filings(session, past, past) == [] and not filings_of(session.lake(), CODE)
    filings.pool_filings(session, past, past, ONE)
    assert "contract" in [row.kind for row in filings_of(session.lake(), CODE)]


def test_a_backfill_that_fails_late_keeps_its_earlier_filings_and_resumes_with_sizes_known_from_their_filing(
    providers, connect, serve, tables
):
    def up_to_september(request):
        return {"status": "900"} if request.query["end_de"] > "20261000" else providers_dart.filings(request)

    first = CALENDAR.shift(DAY, -45)
    serve("opendart.*/list.json", up_to_september)
    session = connect("dart")
    assert filings.filings(session, first, DAY)
    kept_to = session.held(FILING_SEARCHES)["complete_to"][0].as_py().date()
    serve("opendart.*/list.json", providers_dart.filings)
    providers.requests.clear()
    assert filings.filings(session, first, DAY) == []
    assert min(request.query["bgn_de"] for request in providers.asked("own")) == compact(kept_to + timedelta(1))
    assert_holds_what_was_served(session, tables, "filings", CALENDAR.shift(first, -60), columns=["receipt_no"])
    assert sizes(session, in_seoul(CALENDAR.shift(SIGNED_ON, 1), 7)) == {SIZE}


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("단일판매ㆍ공급계약체결", "contract"),
        ("단일판매ㆍ공급계약체결(자회사의 주요경영사항)", "contract"),
        ("[기재정정]단일판매ㆍ공급계약체결", "other"),
        ("[정정]단일판매ㆍ공급계약 체결", "other"),
        ("주권매매거래정지 (단일판매공급계약)", "other"),
        ("[정정제출요구]주요사항보고서(유상증자결정)", "dilution"),
        ("전환사채권발행결정(제3회차)", "dilution"),
        ("분기보고서(일반법인)(2026.09)", "earnings"),
        ("단일판매ㆍ공급계약해지", "contract_cancelled"),
        ("투자판단관련주요경영사항 (기술이전 계약 체결)", "contract"),
        ("주요사항보고서(유상증자결정)", "dilution"),
        ("[첨부추가]주요사항보고서(전환사채권발행결정)", "dilution"),
        ("주요사항보고서(신주인수권부사채권발행결정)", "dilution"),
        ("주요사항보고서(유무상증자결정)", "dilution"),
        ("주요사항보고서(무상증자결정)", "other"),
        ("유상증자결정(종속회사의주요경영사항)", "other"),
        ("기타주요경영사항 (유상증자 결정 철회)", "other"),
        ("주요사항보고서(자기주식취득결정)", "buyback"),
        ("주요사항보고서(자기주식취득신탁계약해지결정)", "other"),
        ("연결재무제표기준영업(잠정)실적(공정공시)", "earnings"),
        ("분기보고서 (2026.09)", "earnings"),
        ("[첨부추가]사업보고서 (2025.12)", "earnings"),
        ("[기재정정]반기보고서 (2026.06)", "other"),
        ("[정정명령부과]주요사항보고서(유상증자결정)", "dilution"),
        ("[정정명령부과][기재정정]주요사항보고서(유상증자결정)", "other"),
        ("[연장결정]주요사항보고서(자기주식취득신탁계약체결결정)", "other"),
        ("사업보고서제출기한연장신고서 (2025.12)", "other"),
        ("횡령ㆍ배임혐의발생", "embezzlement"),
        ("조회공시요구(풍문또는보도) (횡령ㆍ배임 혐의설)", "other"),
        ("불성실공시법인지정 (공시번복)", "unfaithful_disclosure"),
        ("불성실공시법인지정예고", "other"),
        ("불성실공시법인미지정 (지정유예)", "other"),
        ("반기검토의견부적정또는의견거절", "audit_opinion"),
        ("감사보고서제출", "other"),
        ("주권매매거래정지 (상장폐지 사유발생)", "delisting"),
        ("투자유의안내 (상장폐지 기준 해당)", "delisting"),
        ("주권매매거래정지기간변경 (상장폐지 사유 해소)", "other"),
        ("해외증권시장주권등상장폐지결정", "other"),
        ("투자판단관련주요경영사항 (신약 품목허가 승인)", "approval"),
        ("투자판단관련주요경영사항 (신약 품목허가 신청)", "other"),
        ("투자판단관련주요경영사항 (품목허가 취소)", "other"),
        ("기타경영사항(자율공시) (국책과제 선정)", "policy"),
        ("기타경영사항(자율공시) (양해각서 체결)", "mou"),
    ],
)
def test_a_filings_kind_follows_its_title(title, kind):
    assert kind_of(title) == kind


def test_filings_resume_from_the_last_day_held_and_size_nothing_twice(providers, connect, tables):
    assert filings.filings(connect("dart"), DAY, DAY) == []
    providers.now = in_seoul(TOMORROW, 20)
    providers.requests.clear()
    session = connect("dart", day=TOMORROW)
    assert filings.filings(session, TOMORROW, TOMORROW) == []
    assert {request.query["bgn_de"] for _, request in providers.requests} == {"20261022"}
    assert_holds_what_was_served(session, tables, "filings", DAY, TOMORROW, ["receipt_no"])
    assert session.held(FILINGS)["size_pct"].drop_null().to_pylist().count(12.5) == 1


def reach(session, code=CODE):
    return searched_to(session.lake(), code, START)


def events(session, code=CODE):
    return [(row.filed_on, row.kind, row.size_pct) for row in filings_of(session.lake(), code) if row.kind != "other"]


def only(connect, site, **options):
    return connect(disabled=tuple(set(SITES) - {site}), **options)


SERVED = [
    (CALENDAR.shift(DAY, -7), "dilution", 12.5),
    (SIGNED_ON, "contract", 31.5),
    (CALENDAR.shift(DAY, -1), "dilution", 8.12),
]


@pytest.mark.parametrize(
    "dead",
    [
        (),
        ("kind",),
        ("dart_site",),
        ("dart_site.filings",),
        ("dart_site.viewer",),
        ("dart_site.form",),
        ("kind.filings", "dart_site.viewer"),
    ],
    ids=str,
)
def test_with_no_key_and_any_route_dead_the_pools_filings_are_whole_and_sized(providers, connect, tables, dead):
    providers.faults = dict.fromkeys(dead, "gone")
    session = connect()
    gaps = filings.filings(session, DAY, DAY) + filings.pool_filings(session, DAY, DAY, POOL)
    served = tables["filings"].query("code == @CODE and @START <= filed_on <= @DAY")
    assert len(session.held(FILINGS, START, DAY, [CODE])) == len(served)
    assert {reach(session, code) for code in POOL} == {providers.now}
    if len(dead) < 2:
        assert gaps == [] and events(session) == SERVED
    else:
        assert [gap.text for gap in gaps] == ["계약·증자 규모 수집 실패: 가상개전자"]
        assert events(session) == [(day, kind, None) for day, kind, _ in SERVED]


@pytest.mark.parametrize("site", SITES)
def test_no_faulty_answer_is_read_as_no_filings(home, providers, connect, monkeypatch, site):
    monkeypatch.setattr("tasks.sources.adapters.filing_lists.PAGE", 30)
    monkeypatch.setattr(f"tasks.sources.adapters.{site}.PAGE", 30)
    for fault in ("empty", "html", "error", "broken", "half", "repeated", "stranger", "unknown", "redesigned"):
        providers.faults = {f"{site}.filings": fault}
        session = only(connect, site)
        [gap] = filings.pool_filings(session, DAY, DAY, ONE)
        assert (gap.table, gap.text) == ("filings", "공시 수집 실패: 가상개전자 (정상 수집 기록 없음)"), fault
        assert causes(session, site) and not lake_files(home), fault
    providers.faults = {}
    assert filings.pool_filings(session, DAY, DAY, ONE) == [] and events(session) == SERVED


@pytest.mark.parametrize("fault", ["html", "error", "stale", "half", "repeated"])
def test_a_faulty_list_of_the_market_covers_nothing_and_the_sites_stand_in(home, providers, connect, fault):
    providers.faults["dart.filings"] = fault
    session = connect("dart")
    assert [gap.table for gap in filings.filings(session, DAY, DAY)] == ["filing_searches"] and not lake_files(home)
    assert filings.pool_filings(session, DAY, DAY, ONE) == [] and events(session) == SERVED
    assert (reach(session), reach(session, QUIET)) == (providers.now, in_seoul(START))


def test_the_markets_list_covers_every_stock_even_in_a_home_that_has_filings_and_no_record_of_them(
    home, providers, connect, tables, tmp_path
):
    tables["filings"].query("filed_on <= @DAY").to_csv(tmp_path / "filings.csv", index=False)
    import_files(home, [tmp_path / "filings.csv"], CALENDAR, providers.now)
    session = connect("dart")
    count = len(session.held(FILINGS))
    assert reach(session) == in_seoul(START)
    assert filings.filings(session, DAY, DAY) == filings.pool_filings(session, DAY, DAY, POOL) == []
    assert reach(session, QUIET) == providers.now and len(session.held(FILINGS)) == count
    assert set(providers.counts()) == {"dart"}


def test_a_later_run_asks_once_for_each_company_and_a_preferred_share_is_its_companys(providers, connect):
    pool = POOL | {"000015": NAMES["000015"]}
    for minutes, requests in ((0, None), (10, 0), (240, len(POOL))):
        providers.now += timedelta(minutes=minutes)
        providers.requests.clear()
        session = connect()
        assert filings.pool_filings(session, DAY, DAY, pool) == []
        session.record()
        assert requests in (None, len(providers.requests))
    assert reach(session, "000015") == providers.now and events(session, "000015") == SERVED


def test_a_backfill_covers_its_last_day_whole_and_knows_each_size_from_its_filing(providers, connect):
    session = connect(day=SIGNED_ON)
    assert filings.pool_filings(session, SIGNED_ON, SIGNED_ON, ONE) == []
    assert reach(session) == end_of(SIGNED_ON) and sizes(session, in_seoul(SIGNED_ON, 16, 30)) == {SIZE}


@pytest.fixture
def busy_day(providers, tables, monkeypatch):
    """Two contracts of one title, a bond between them, and after the close an amendment."""
    rows = [
        (9, TITLE, "contract", 5.0),
        (10, "주요사항보고서(전환사채권발행결정)", "dilution", 4.0),
        (17, TITLE, "contract", 40.0),
        (18, f"[기재정정]{TITLE}", "other", None),
        (19, "분기보고서 (2026.09)", "earnings", None),
    ]
    frame = pd.DataFrame(
        {"filed_on": DAY, "filed_at": in_seoul(DAY, hour), "code": QUIET, "receipt_no": f"{compact(DAY)}8000{hour:02d}"}
        | {"title": title, "kind": kind, "size_pct": size}
        for hour, title, kind, size in rows
    )
    others = tables["filings"].assign(filed_at=None).astype(object)
    monkeypatch.setattr(providers, "data", Data(tables | {"filings": pd.concat([others, frame.astype(object)])}))
    return frame


@pytest.mark.parametrize("order", [("kind", "dart_site"), ("dart_site", "kind"), ("kind", "dart"), ("dart", "kind")])
def test_a_filing_seen_at_two_sources_is_one_row_that_keeps_its_size_and_is_new_once(
    providers, connect, busy_day, order
):
    def run(source, hour):
        providers.now = in_seoul(DAY, hour, 30)
        session = connect("dart") if source == "dart" else only(connect, source)
        gaps = filings.filings(session, DAY, DAY) + filings.pool_filings(session, DAY, DAY, {QUIET: NAMES[QUIET]})
        # KIND alone cannot give the text of the periodic report.
        assert [gap.table for gap in gaps] in ([], ["filing_texts"] * (source == "kind"))
        return session.lake().history.as_of(providers.now)

    def of_the_day(rows):
        return sorted((row.kind, row.size_pct or 0) for row in rows if row.filed_on == DAY)

    early, late = run(order[0], 15), run(order[1], 20)
    later = [("contract", 40), ("earnings", 0), ("other", 0)]
    assert of_the_day(filings_of(early, QUIET)) == [("contract", 5), ("dilution", 4)]
    assert filings_of(late.history.as_of(early.cutoff), QUIET)[-2:] == filings_of(early, QUIET)[-2:]
    assert of_the_day(late.arrivals(FILINGS, early.cutoff)[QUIET]) == later
    again = run(order[0], 22)
    assert of_the_day(filings_of(again, QUIET)) == sorted([("contract", 5), ("dilution", 4), *later])
    assert {row.size_pct: row.filed_at for row in filings_of(again, QUIET)}[5] == in_seoul(DAY, 9)


def test_an_import_of_filings_that_kind_gave_adds_no_row(home, providers, connect, busy_day, tmp_path):
    providers.now = in_seoul(DAY, 21)
    filings.pool_filings(connect(), DAY, DAY, {QUIET: NAMES[QUIET]})
    busy_day.drop(columns=["filed_at", "size_pct"]).to_csv(tmp_path / "filings.csv", index=False)
    [stored] = import_files(home, [tmp_path / "filings.csv"], CALENDAR, providers.now).tables
    assert (stored.new, stored.corrected, stored.unchanged) == (0, 0, 5)


def test_an_import_can_declare_its_filings_complete_but_not_for_the_future(home, providers, connect, tmp_path):
    def declare(*lines):
        (path := tmp_path / "filing_searches.csv").write_text("\n".join(["stock,first_day,complete_to", *lines]))
        import_files(home, [path], CALENDAR, providers.now)

    declare("ALL,2026-01-01,2026-08-31 23:59", f"{CODE},2026-09-01,2026-10-21 23:59", "ALL,2026-09-02,2026-10-01 12:00")
    assert reach(connect()) == end_of(CALENDAR.shift(DAY, -1))
    assert reach(connect(), QUIET).date().isoformat() == "2026-08-31"
    with pytest.raises(QualityError, match="complete_to is in the future"):
        declare("ALL,2026-01-01,2026-10-22 23:59")
