from schemas.calendar import in_seoul
from schemas.tables.korea import FILINGS, FINANCIALS, NEWS
from tests.support.features import CODE, ago, bars, filing, market_at, quarters
from tests.support.lake import put

PREFERRED = "100015"


def test_a_preferred_share_takes_its_companys_filings_statements_value_and_news(home):
    put(home, bars([10_000] * 70) + bars([7_000] * 70, PREFERRED, listed_shares=1_000))
    put(home, [row._asdict() | {"provisional": False} for row in quarters([100, 90, 80, 70, 130])], FINANCIALS)
    put(home, [filing("embezzlement")._asdict() | {"provisional": False}], FILINGS)
    seen = dict.fromkeys(("first_seen_at", "published_at"), in_seoul(ago(1), 9)) | {"provisional": False}
    put(home, [seen | {"code": CODE, "title": f"회사{CODE}, 대규모 공급계약 수주"}], NEWS)
    common, preferred = map(market_at(home).stock, (CODE, PREFERRED))
    assert common.fundamentals.red_flag and common.fundamentals.earnings.multiple
    assert preferred.fundamentals == common.fundamentals and "뉴스" in {each.item.kind for each in common.catalysts}
    assert [each.item for each in preferred.catalysts] == [each.item for each in common.catalysts]
