"""A stock with its verdict, and how many shares a GO on it is worth."""

from dataclasses import dataclass
from datetime import date

from schemas.agents import DOMAIN_NAMES, Analysis, ChartFields
from schemas.korean import UNDATED_RESULTS
from schemas.rules import RuleSet
from schemas.verdicts import Reason, Verdict
from tasks.features.published import Published
from tasks.synthesis.stock import exact


@dataclass(frozen=True)
class Candidate:
    verdict: Verdict
    analysis: Analysis
    theme: str | None
    close: int
    adv20_krw: float | None
    flows_through: date | None = None
    theme_room_krw: int | None = None
    """What the limit on its theme leaves, if that is less than it would take."""
    missing_for_all: tuple[str, ...] = ()
    """Of 공시, 시장경보, 뉴스 and 수급, what no stock of the slot has. The header names it, so no stock repeats it."""
    bad_news: tuple[Published, ...] = ()
    """Recent results, filings and grave stories."""

    @property
    def own_blockers(self) -> list[Reason]:
        catalyst = self.analysis.material and self.analysis.material.domain_specific.catalyst
        # Only a search of filings can date a result, and so tell whether it is priced in.
        undated = ["UNKNOWN_PRICED_IN"] * (catalyst or "").endswith(f"({UNDATED_RESULTS})")
        only_flows = ["MISSING_DOMAIN"] * (len(self.analysis.results) == len(DOMAIN_NAMES) - 1)
        rules = {"공시": undated, "뉴스": ["UNKNOWN_NEWS"], "수급": only_flows}
        shared = {rule for name in self.missing_for_all for rule in rules.get(name, ())}
        if self.red_flag_lacks in self.missing_for_all:
            shared.add("UNKNOWN_RED_FLAG")
        return [reason for reason in self.verdict.distinct_blockers if reason.rule not in shared]

    @property
    def why(self) -> str:
        """The verdict's summary, for a report whose header has named what every stock lacks."""
        if not self.verdict.blockers:
            return self.verdict.summary
        return ", ".join(reason.text for reason in self.own_blockers[:2]) or "전 종목 공통의 자료 공백뿐"

    @property
    def remedies(self) -> list[str]:
        """Empty for a GO."""
        own = list(dict.fromkeys(reason.remedy for reason in self.own_blockers))
        return own or [f"{'·'.join(self.missing_for_all)} 수집"] * bool(self.verdict.blockers)

    @property
    def size_note(self) -> str | None:
        if self.theme_room_krw is None:
            return None
        fits = self.theme_room_krw >= (self.chart.buy_limit or 0)
        return f"{self.theme} 테마 한도{'에 맞춰 축소' if fits else '가 차서 살 수량 없음'}"

    @property
    def code(self) -> str:
        return self.verdict.code

    @property
    def chart(self) -> ChartFields:
        return self.analysis.chart.domain_specific if self.analysis.chart else ChartFields()

    @property
    def needs_no_plan(self) -> bool:
        """A GO has its order instead. No price would help a stock that is ineligible or being sold."""
        return self.verdict.verdict == "GO" or self.analysis.ineligible or self.analysis.sell_signal

    @property
    def red_flag(self) -> bool | None:
        return self.analysis.fundamentals.domain_specific.red_flag if self.analysis.fundamentals else None

    @property
    def red_flag_lacks(self) -> str | None:
        if not self.analysis.fundamentals:
            return "공시" if "공시" in self.missing_for_all else "레드플래그"
        return self.analysis.fundamentals.domain_specific.unchecked if self.red_flag is None else None

    @property
    def red_flag_detail(self) -> str | None:
        return self.analysis.fundamentals.domain_specific.red_flag_detail if self.analysis.fundamentals else None

    @property
    def is_dumped(self) -> bool | None:
        pattern = self.analysis.flow.domain_specific.pattern if self.analysis.flow else None
        return None if pattern is None else pattern == "폭탄"


def shares_for(candidate: Candidate, capital_krw: int, rules: RuleSet) -> int:
    """Sized at 매수 상한, the worst price allowed. Zero for what is no GO, or has no stop or no known traded value."""
    limits, price, stop = rules.tracking, candidate.chart.buy_limit, candidate.chart.sl
    adv20_krw = candidate.adv20_krw or 0
    if not (candidate.verdict.verdict == "GO" and price and stop and price > stop and adv20_krw > 0):
        return 0
    most = min(
        capital_krw * exact(limits.risk_pct) / (price - exact(stop)),
        capital_krw * exact(limits.max_position_pct) / price,
        int(adv20_krw) * exact(limits.max_adv_pct) / price,
    )
    shares = int(most / (200 if candidate.verdict.size == "half" else 100))
    return shares if candidate.theme_room_krw is None else min(shares, candidate.theme_room_krw // price)
