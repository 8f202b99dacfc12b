"""Where a reading repeats a direction, it must be that of the fact which its words name."""

import re
from collections.abc import Callable, Iterator

from schemas.facts import Fact, Measure
from tasks.llm.figures import is_ratio, sign
from tasks.llm.grounding.reading import NO_SUBJECT, PointReading, has_word, spelt_alike

_CHANGES = (Measure.CHANGE_PCT, Measure.CHANGE_POINTS_PCT, Measure.CHANGE_BP)
_NETS = (Measure.NET_KRW, Measure.NET_SHARES, Measure.NET_CONTRACTS)


def _is_profit(fact: Fact) -> bool:
    return fact.measure is Measure.NET_KRW and "이익" in fact.label and "컨센서스" not in fact.label


def _is_flow(fact: Fact) -> bool:
    return (fact.measure in _NETS and "이익" not in fact.label) or (fact.measure in _CHANGES and "순매수" in fact.label)


def _is_change(fact: Fact) -> bool:
    is_another = re.search("순매수|이격|고점|저점|이익률|컨센서스", fact.label)
    return (fact.measure in _CHANGES or is_ratio(fact)) and not is_another


# The facts that have a direction of each kind, and the words for up and for down.
_KINDS: tuple[tuple[Callable[[Fact], bool], str, str], ...] = (
    (_is_flow, r"(?<!과)매수|매집|사들|(?<![가-힣])(?:사[고는며]|샀|담[고았는]|모[으았])|유입|받아 ?[내냈]",
     r"(?<![과공])매도|(?<![가-힣])(?:팔[고았며아]|파는)|내다 ?팔|이탈|유출|빠져나"),
    (_is_change, r"상승(?! ?[추종])|[급폭]등|올[랐라]|오[르른름]|뛰[었어]|강세|증가|급증|(?<!역)성장[했하해]|"
     r"늘[었어고며]|플러스|몰[리려렸]|반등했|평소보다 많|수익률[이은도] (?:양호|높|좋)",
     r"하락(?! ?[추종])|[급폭]락|내[렸려린림리]|떨어[졌져진]|밀[렸려린]|약세|감소|급감|역성장|줄[었어고며]|마이너스|"
     r"평소보다 적|수익률[이은도] (?:부진|나[쁘빠])"),
    (_is_profit, "흑자", "적자(?!에서)"),
)  # fmt: skip
_ANY_DIRECTION = "|".join(words for _, *both in _KINDS for words in both)
# Between a name and its direction stand a particle and a few adverbs, but no other subject.
_GOVERNS = re.compile(r"(?:[은는이가도의]|만은?)?(?: (?!\S*(?:[은는이가율률폭]|보다|에|에도) )\S+){0,4}? ?순?")
_ANOTHER_TIME = re.compile("[중장단]기|최근|앞[서선]|그간|그동안|누적|이전|직전|전일|어제|장중|달|길게|짧게|연초")
_FADING = re.compile(r"\S* (?:\S+ )?(?:줄|감소|축소|미미|제한|그[치쳤])")


def _way(fact: Fact) -> int:
    return sign(fact.value - (fact.measure is Measure.TIMES))


def _heads(reading: PointReading, fact: Fact) -> set[str]:
    """The words that can stand as the subject of its direction."""
    nouns = [word for word in spelt_alike(fact.label).split() if not NO_SUBJECT.fullmatch(word)]
    if nouns in ([], ["테마"], ["주가"]):
        is_a_stocks = fact.subject in reading.sheet.stocks and nouns != ["테마"]
        return reading.names(fact.subject) | {"주가" if is_a_stocks else "테마"}
    head = "금리" if fact.measure is Measure.CHANGE_BP else "거래" if "거래" in nouns[-1] else ""
    return {nouns[0]} if _is_flow(fact) else {nouns[-1], head} - {""}


def _governing(lead: str, heads: set[str]) -> list[str]:
    """The last name before a direction, with those listed beside it."""
    names = "|".join(map(re.escape, sorted(heads, key=len, reverse=True)))
    lead = re.sub(rf"(?<=[은는이가] )(?:{names})의? \S+[을를] ", "", lead)  # As in 기관이 외인 매물을 받아 냈다.
    last = [*re.finditer(rf"(?<![가-힣A-Z])(?:(?:{names})(?:[과와] |·| 및 ))*(?:{names})", lead)][-1:]
    return re.findall(names, last[0][0]) if last and _GOVERNS.fullmatch(lead, last[0].end()) else []


def wrong_directions(reading: PointReading) -> Iterator[str]:
    sheet, cited = reading.sheet, reading.evidence.facts
    own = {"주가", *(name for code in sheet.stocks for name in reading.names(code))}
    for is_of_kind, up, down in _KINDS:
        for found in reading.asserted(f"(?P<up>{up})|{down}"):
            heads = {fact: _heads(reading, fact) for fact in sheet.facts.values() if is_of_kind(fact)}
            clause = reading.lead(found.start())
            lead = re.split(_ANY_DIRECTION, clause)[-1]
            if is_of_kind is _is_flow and _FADING.match(reading.text, found.end()):
                continue
            named = _governing(lead, own.union(*heads.values()))
            groups = [[fact for fact in heads if name in heads[fact]] for name in named]
            of_others = [fact for fact in cited if is_of_kind(fact) and fact.subject not in sheet.stocks]
            as_its_own = own & {*named} and "테마" not in reading.text[: found.start()] and not reading.evidence.items
            if is_of_kind is _is_change and as_its_own and of_others == cited != []:
                yield f"subject: {of_others[0].label} is not the stock's own; say whose it is, or cite the stock's"
            if is_of_kind is _is_profit or (not named and not re.search(r"[은는이가도의] |\w$", lead.rstrip("순"))):
                # With no subject named, it speaks of what the point has cited.
                is_a_report = found[0][-1] in "랐렸졌샀았자" or (is_of_kind is _is_flow and "개인" not in reading.text)
                is_one_sided = is_of_kind is not _is_flow or not re.search(down if found["up"] else up, reading.text)
                groups = [[fact for fact in cited if is_of_kind(fact)]] if is_a_report and is_one_sided else []
            for group in groups:
                fitting = reading.best_named(clause, group)
                if not _ANOTHER_TIME.search(clause):
                    fitting = [fact for fact in fitting if fact in cited] or fitting
                periods = re.findall(r"\d+일|당일", lead)
                dated = all(any(has_word(spelt_alike(fact.label), each) for fact in fitting) for each in periods)
                if fitting and dated and all(_way(fact) == (-1 if found["up"] else 1) for fact in fitting):
                    fact = fitting[0]
                    yield f"direction: {found[0]} goes against {fact.label} {fact.text}; read the fact as it is"
