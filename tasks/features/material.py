"""A stock's catalysts: what was published, how old it is, and how much of it the price already holds."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from schemas.agents import CatalystGrade, Freshness, PricedIn
from schemas.facts import UNKNOWN, Measure, show
from schemas.links import filing_address
from schemas.rules.features import MaterialRules
from schemas.tables.filing_texts import CLEAN_OPINION
from schemas.tables.korea import BAD_FILING_KINDS
from tasks.features.published import Published
from warehouse.as_of import Row
from warehouse.prices import DIGITS, Series

_FOR_HOLDERS = ("bonus_issue", "split", "dividend")
_SIZED_AGAINST = {"contract": "매출", "contract_cancelled": "매출", "dilution": "상장 주식"}
_YEAR_DAYS = 365
# Every company files these. Their news, if any, is in their figures.
_PERIODIC_REPORT = re.compile("(분기|반기|사업)보고서")


@dataclass(frozen=True, slots=True)
class Catalyst:
    item: Published
    freshness_days: int | None
    freshness: Freshness | None
    excess_pct: float | None
    """Since five days before publication."""
    priced_in: PricedIn | None


def _terms_text(terms: Row) -> list[str]:
    parts = [show(terms.shares, Measure.SHARES)] if terms.shares else []
    if terms.form == "dividend" and terms.price_krw:
        parts.append(f"주당 {show(terms.price_krw, Measure.PRICE)}")
    if terms.ratio:
        parts.append(f"1주가 {terms.ratio:g}주로")
    if terms.form == "contract":
        parts += filter(None, (terms.customer, terms.ends_on and f"{terms.starts_on or ''}~{terms.ends_on}"))
    return parts


def _filing(row: Row, terms: Row | None, rules: MaterialRules) -> Published | None:
    size, amount = (terms and terms.size_pct) or row.size_pct or 0, (terms and terms.amount_krw) or row.amount_krw
    grades: dict[str, CatalystGrade] = {"approval": "B", "policy": "B", "buyback": "C", "mou": "C", "earnings": "C"}
    is_contract, bad = row.kind == "contract", row.kind in BAD_FILING_KINDS
    if is_contract:
        quantified: CatalystGrade = "B" if size or amount else "C"
        grades[row.kind] = "S" if size >= rules.s_contract_pct else "A" if size >= rules.a_contract_pct else quantified
    elif row.kind == "other" and terms and terms.form in _FOR_HOLDERS and not terms.amends_on:
        grades[row.kind] = "D"
    if not bad and (row.kind not in grades or _PERIODIC_REPORT.search(row.title)):
        return None
    figures = [show(amount, Measure.KRW)] if amount else []
    if size and row.kind in _SIZED_AGAINST:
        figures.append(f"{_SIZED_AGAINST[row.kind]} 대비 {show(size, Measure.LEVEL_PCT)}")
    figures += [f"수치 {UNKNOWN}"] if row.kind == "earnings" else _terms_text(terms) if terms else []
    lasting = None
    if is_contract and terms and terms.starts_on and terms.ends_on:
        lasting = (terms.ends_on - terms.starts_on).days + 1 >= _YEAR_DAYS
    return Published(
        "공시",
        f"{row.title} ({', '.join(figures)})" if figures else row.title,
        row.filed_on,
        row.filed_on,
        grades.get(row.kind, "B"),
        lasting=lasting,
        reaches_revenue=True if is_contract and size >= rules.a_contract_pct else None,
        bad=bad,
        policy=row.kind == "policy",
        known_at=row.filed_at,
        url=filing_address(row.receipt_no),
        receipt_no=row.receipt_no,
        topic=row.kind,
        identity=row.receipt_no,
    )


def _as_amended(terms: list[Row]) -> dict[str, Row]:
    """By receipt number. An amendment's terms replace those of the one filing that it can mean."""
    by_number = {row.receipt_no: row for row in terms}
    for amendment in (row for row in terms if row.amends_on):
        amended = [row for row in terms if (row.form, row.filed_on) == (amendment.form, amendment.amends_on)]
        if len(originals := [row for row in amended if not row.amends_on]) == 1:
            by_number[originals[0].receipt_no] = amendment._replace(amends_on=None)
    return by_number


def as_their_texts_say(filings: list[Row], terms: list[Row]) -> list[Row]:
    """A title need not tell a bad audit opinion from a clean one, or a month's sales from a quarter's results."""
    read = {row.receipt_no: row for row in terms if row.form in ("audit", "monthly_sales")}

    def told(row: Row, found: Row) -> Row:
        if found.form == "monthly_sales":
            return row._replace(kind="other")
        is_news = found.quote != CLEAN_OPINION and row.kind != "audit_opinion"
        return row._replace(kind="audit_opinion", title=f"{row.title} (감사의견 {found.quote})") if is_news else row

    return [told(row, read[row.receipt_no]) if row.receipt_no in read else row for row in filings] if read else filings


def with_enlarged_dilutions(filings: list[Row], terms: list[Row]) -> list[Row]:
    """An amendment can raise a red flag, and clears none. It counts for each of that day's issues that it can mean."""
    forms = {row.receipt_no: row.form for row in terms}

    def enlarged(row: Row) -> Row:
        can_be = [forms[row.receipt_no]] if row.receipt_no in forms else ["new_shares", "convertible"]
        sizes = (each.size_pct or 0 for each in terms if each.amends_on == row.filed_on and each.form in can_be)
        return row._replace(size_pct=size) if (size := max(sizes, default=0)) > (row.size_pct or 0) else row

    return [enlarged(row) if row.kind == "dilution" else row for row in filings]


def filed_items(filings: list[Row], terms: list[Row], since: date, rules: MaterialRules) -> list[Published]:
    """Bad news lapses at `since`."""
    by_number = _as_amended(terms)
    items = (_filing(row, by_number.get(row.receipt_no), rules) for row in filings)
    return [item for item in items if item and (not item.bad or item.seen_on >= since)]


def aged(
    item: Published,
    series: Series,
    trading_days: list[date],
    at_peak: bool,
    index_change_pct: Callable[[date], float | None],
    rules: MaterialRules,
) -> Catalyst:
    """Age is counted on `trading_days`, which end with the series: a short history makes no old item fresh."""
    if item.published_on is None:
        return Catalyst(item, None, None, None, None)
    first_session = bisect_left(series.days, item.published_on)
    age = max(len(trading_days) - 1 - bisect_left(trading_days, item.published_on), 0)
    freshness: Freshness = "Fresh" if age <= rules.fresh_days else "Aging" if age <= rules.aging_days else "Stale"
    change = series.change_pct(len(series.days) - 1 - first_session + 5)
    index_change = None if change is None else index_change_pct(series.days[first_session - 5])
    if change is None or index_change is None:
        return Catalyst(item, age, freshness, None, None)
    excess = round(change - index_change, DIGITS)
    fully = excess >= (rules.priced_in_at_peak_pct if at_peak else rules.priced_in_pct)
    priced_in: PricedIn = "yes" if fully else "partial" if excess >= rules.partly_priced_in_pct else "no"
    return Catalyst(item, age, freshness, excess, priced_in)


def weightiest(found: list[Published], count: int) -> list[Published]:
    """The catalysts, in the same order. After the first, headlines give way to what the company filed."""
    found = [item for item in found if item.kind == "뉴스" or item.grade != "D"]
    kept = sorted(range(len(found)), key=lambda at: at > 0 and found[at].kind == "뉴스")[:count]
    return [found[at] for at in sorted(kept)]


def by_weight(found: list[Published], since: date) -> list[Published]:
    """Bad news first, then recent before stale, by grade, and the latest."""
    has_weighty = any(item.grade in "SA" for item in found)

    def order(item: Published) -> tuple[object, ...]:
        # If a beat could displace an older S or A, losing the consensus could raise a verdict.
        behind = item.seen_on < since or (has_weighty and item.kind == "실적" and item.grade != "A")
        return not item.bad, behind, item.rank, -item.seen_on.toordinal(), item.text

    return sorted(found, key=order)
