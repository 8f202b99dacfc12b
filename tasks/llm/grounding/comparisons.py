"""Where a reading puts one figure above another, the two that it cites must stand in that order."""

import re
from collections.abc import Iterator
from itertools import product

from schemas.facts import Fact, Measure
from tasks.llm.figures import unit
from tasks.llm.grounding.reading import PointReading, has_word

_MORE = "크|[커컸큰]|높|많|강[하했해한]|앞[서선섰]|웃|상회|우[위세]|가[파팔]|빠[르른]|빨라|압도|능가|늘|위[에로다]"
_LESS = "작[다았아은고게]|낮|적[다었어은고게]|약[하했해한]|열위|부진|느[리려린]|뒤[처지졌진]|밑|하회|못 ?미|덜 |줄|아래"
_COMPARED = (
    r"(?:(?:보다[는도]?|에 비해|(?<=[수장I]) 대비) (?:[^\s.,]+ ){0,3}?|(?:(?<=MA\d\d)|(?<=POC))의? |"
    rf"[을를에] (?:크게 |훨씬 )?(?=웃|밑|[상하]회|앞[서선섰]|압도|능가|못 ?미))"
    rf"(?:(?P<more>{_MORE})(?!\S?[게이] (?:{_LESS}|[하떨내빠밀]))|{_LESS})"
)
_BEFORE = "전날|전일|어제|(?<![가-힣])(?:직?전|지난) ?분기"


def _names(reading: PointReading, text: str, fact: Fact, other: Fact) -> bool:
    """By a word that the other lacks, or as the earlier of the two."""
    is_earlier = fact.subject == other.subject and fact.as_of < other.as_of and re.search(_BEFORE, text)
    return bool(is_earlier) or any(has_word(text, word) for word in reading.words(fact) - reading.words(other))


def _fits(left: Fact, right: Fact, told: re.Match[str]) -> bool:
    """Few words say whether the sign counts, so either sense will do, but for the size of what was bought or sold."""
    way = -1 if left.measure is Measure.RANK else 1
    gaps = [abs(left.value) - abs(right.value), way * (left.value - right.value)]
    by_size = "순매수" in left.label and re.search("압도|능가|[크커컸큰많웃작적]", told[0][-2:])
    return any(gap > 0 if told["more"] else gap < 0 for gap in gaps[: 1 if by_size else 2])


def wrong_comparisons(reading: PointReading) -> Iterator[str]:
    facts, cited = reading.sheet.facts.values(), reading.evidence.facts
    closes, levels = ([each for each in facts if re.search(name, each.label)] for name in ("^종가$", r"MA\d+$|POC"))
    alike = [(a, b) for a, b in product(cited + closes, cited + levels) if a != b and unit(a) is unit(b)]
    for found in reading.asserted(_COMPARED):
        # The thing compared with runs back to the last word that has a subject's particle.
        *before, than = re.split(r"(?<=[은는이가도]) (?=\S)", reading.lead(found.start()))
        pairs = [(a, b) for a, b in alike if _names(reading, than, b, a) and not _names(reading, than, a, b)]
        pairs = [pair for pair in pairs if _names(reading, " ".join([*before, found[0]]), *pair)] or pairs
        is_supposed = re.search("손절|지지", reading.text[found.end() :][:9]) or re.search("평소|평균|전년|기대", than)
        if pairs and not is_supposed and not any(_fits(*pair, found) for pair in pairs):
            sides = " and ".join(f"{each.label} is {each.text}" for each in pairs[0])
            yield f"compare: {sides}; the reading has them the wrong way round"
