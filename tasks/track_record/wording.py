"""A section of the record as tables, in English for the terminal and in Korean for the reviews."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemas.agents import DOMAIN_NAMES
from schemas.facts import figure
from schemas.words import Language, Words
from tasks.inference import STANDINGS, Estimate
from tasks.scoring.metrics import Metrics
from tasks.track_record.shapes import MAIN_HORIZON_DAYS, HitRate, PaperRecord, RecordSection

SECTION_TITLES = {
    "live": Words("Live: published before the open", "라이브: 개장 전에 발행"),
    "replay": Words("Replay: run after the fact", "리플레이: 사후 재현"),
    "hindsight": Words("Hindsight themes: never evidence of skill", "사후 테마: 실력의 근거가 아님"),
}
NAMES = {
    "signal": Words("signals", "장전 시그널"),
    "q3": Words("Q3 calls", "Q3 예측"),
    "all": Words("all", "전체"),
} | {domain: Words(domain, korean) for domain, korean in DOMAIN_NAMES.items()}
_MAIN = f"D+{MAIN_HORIZON_DAYS}"
Cell = str | Words


@dataclass(frozen=True)
class TextTable:
    title: str
    headings: list[str]
    rows: list[list[str]]


def _span(low: float | None, high: float | None, form: str) -> str:
    return "-" if low is None else f"[{figure(low, form)}, {figure(high, form)}]"


def _headings(english: str, korean: str) -> list[Words]:
    return [Words(*pair) for pair in zip(english.split("|"), korean.split("|"), strict=True)]


_ESTIMATE = _headings("points|95%|n|days|result", "%p|95% 구간|n|일수|판정")
_HITS = _headings("n|hit %|95%|chance %|result", "n|적중률 %|95% 구간|무작위 %|판정")


def _estimate(found: Estimate) -> list[Cell]:
    interval = _span(found.low, found.high, "+.2f")
    return [figure(found.value), interval, f"{found.n:,}", str(found.days), STANDINGS[found.standing]]


def _hits(hits: HitRate) -> list[Cell]:
    rate, interval = figure(hits.rate_pct, ".1f"), _span(hits.low_pct, hits.high_pct, ".0f")
    return [f"{hits.hit + hits.miss:,}", rate, interval, figure(hits.chance_pct, ".1f"), STANDINGS[hits.edge.standing]]


def _metrics(metrics: Metrics) -> list[Cell]:
    risks = figure(metrics.volatility_pct, ".1f"), figure(metrics.max_drawdown_pct, ".1f")
    return [figure(metrics.return_pct), figure(metrics.sharpe), *risks, figure(metrics.beta), figure(metrics.alpha_pct)]


def _paper_rows(paper: PaperRecord) -> list[list[Cell]]:
    return [
        [Words("paper book", "모의 계좌"), *_metrics(paper.metrics)],
        *([["KOSPI", *_metrics(paper.kospi)]] if paper.kospi else []),
        [Words("random picks, median", "무작위 선택 중앙값"), figure(paper.luck_median_pct), *["-"] * 5],
        [Words("luck line", "운의 한계선"), figure(paper.luck_line_pct), *["-"] * 5],
    ]


def paper_sentence(paper: PaperRecord) -> Words:
    if not paper.trades:
        return Words("The paper book made no trade.", "모의 계좌는 매매가 없었습니다.")
    standing, mean = STANDINGS[paper.standing], figure(paper.mean_trade_pct) + "%" * bool(paper.closed)
    return Words(
        f"Paper trades: {paper.trades}, closed: {paper.closed}, won: {paper.wins}, mean: {mean}. On average "
        f"{paper.invested_pct:.1f}% of the book was invested. Against random picks, p = {paper.p_value:.3f}: "
        f"{standing.english}.",
        f"모의 매매 {paper.trades}건, 청산 {paper.closed}건, 수익 {paper.wins}건, 건당 평균 {mean}. 평균 투자 비중 "
        f"{paper.invested_pct:.1f}%. 무작위 선택 대비 p = {paper.p_value:.3f}: {standing.korean}.",
    )


def tables(section: RecordSection, language: Language) -> list[TextTable]:
    """Those that have rows. The paper book's is last."""

    def said(cells: Sequence[Cell]) -> list[str]:
        return [cell if isinstance(cell, str) else cell.say(language) for cell in cells]

    def table(english: str, korean: str, headings: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> TextTable:
        return TextTable(Words(english, korean).say(language), said(headings), [said(row) for row in rows])

    called: list[tuple[Cell, HitRate]] = [(NAMES[each.kind], each.hits) for each in section.calls]
    called += [(f"{each.verdict} D+{each.horizon_days}", each.hits) for each in section.verdicts]
    found = [
        table(
            "Hit rates. n is HIT plus MISS; a PASS hits when the stock trails its index",
            "적중률 (n은 HIT와 MISS의 합, PASS는 지수에 뒤지면 적중)",
            [Words("call", "예측"), *_HITS, *_headings("flat/void/open|excess", "FLAT/VOID/미채점|초과수익 %p")],
            [
                [name, *_hits(hits), f"{hits.flat}/{hits.void}/{hits.pending}", figure(hits.mean_excess_pct)]
                for name, hits in called
            ],
        ),
        table(
            "Does GO beat WAIT, and WAIT beat PASS, on the same days?",
            "같은 날 GO는 WAIT보다, WAIT는 PASS보다 나았는가",
            [Words("lead", "비교"), *_ESTIMATE],
            [[f"{each.higher} - {each.lower} D+{each.horizon_days}", *_estimate(each.lead)] for each in section.ladder],
        ),
        table(
            f"Each domain's worth: excess at {_MAIN} for each point of its score",
            f"도메인별 가치: 점수 1점당 {_MAIN} 초과수익",
            [Words("domain", "도메인"), *_ESTIMATE],
            [[NAMES[each.domain], *_estimate(each.per_point)] for each in section.domains],
        ),
        table(
            f"Each veto's worth: stocks that it spared less those that it held back, at {_MAIN}",
            f"거부권별 가치: 통과한 종목과 걸린 종목의 {_MAIN} 초과수익 차이",
            [*_headings("rule|fired", "규칙|발동"), *_ESTIMATE],
            [[each.rule, f"{each.fired:,}", *_estimate(each.saved)] for each in section.vetoes],
        ),
        table(
            f"Calibration: the agents' positive and negative views at {_MAIN}",
            f"확신도별 적중률: 에이전트의 긍정·부정 의견, {_MAIN}",
            [Words("confidence", "확신도"), *_HITS],
            [[f"{each.least:.1f}-{each.most:.1f}", *_hits(each.hits)] for each in section.calibration],
        ),
        table(
            f"The model against the rule analyst at {_MAIN}: its lead where they differ",
            f"모델 대 규칙 기반: 의견이 갈렸을 때 모델의 {_MAIN} 우위",
            [*_headings("domain|model hit %|rule hit %", "도메인|모델 적중률 %|규칙 적중률 %"), *_ESTIMATE],
            [
                [NAMES[each.domain], *rates, *_estimate(each.lead)]
                for each in section.duels
                for rates in [(figure(each.model.rate_pct, ".1f"), figure(each.rule.rate_pct, ".1f"))]
            ],
        ),
        table(
            "The paper book, net of costs",
            "모의 계좌 (비용 차감 후)",
            _headings(
                "book|return %|Sharpe|volatility %|drawdown %|beta|alpha %",
                "구분|수익률 %|샤프|변동성 %|최대 낙폭 %|베타|알파 %",
            ),
            _paper_rows(section.paper) if section.paper else [],
        ),
    ]
    return [each for each in found if each.rows]
