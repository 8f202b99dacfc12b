"""Where a reading puts one figure above another, the two that its words name must stand in that order."""

import re
from collections.abc import Iterator

from schemas.facts import Fact, Measure
from tasks.llm.grounding.evidence import unit
from tasks.llm.grounding.reading import PointReading, has_word

_MORE = "크|[커컸큰]|높|많|강[하했해한]|앞[서선섰]|웃[도돌돈]|상회|우위|우세|가[파팔]|빠[르른]|빨[라랐]|압도|능가"
_FALLS_SHORT = "뒤[처지졌진]|밑[도돌돈]|하회|못 ?미[치쳤친쳐]"
_LESS = f"작[다았아은고게]|낮|적[다었어은고게]|약[하했해한]|열위|부진|느[리려린]|{_FALLS_SHORT}"
_THAN = (
    r"(?:보다도?|에 비해|(?<=[수장I]) 대비|(?<=[이가])(?= 더 )) "
    r"(?P<between>(?:[^\s.,]+ ){0,3}?)|[을를에] (?:크게 |훨씬 )?(?=웃|밑|[상하]회|앞[서선섰]|압도|능가|못 ?미)"
)
_COMPARED = rf"(?:{_THAN})(?:(?P<more>{_MORE})|{_LESS})"
_PLACED = (
    r"(MA\d+|POC)(?:보다|의|[을를])? (?:(?P<more>위[에로다]|위이|웃[도돌돈]|상회|지[키켰])|아래|밑|"
    r"하회)(?![^.,]{0,8}(?:손절|지지))"
)
_BASELINE = "평소|평균|전년|작년|예상|기대|생각|이력|이전|과거|어제|전일|컨센|무엇|기$"
_EXTREME = rf"(?:가장|제일) (?:(?P<more>{_MORE})|{_LESS})"


def _holds(left: Fact, right: Fact, more: bool, word: str = "") -> bool:
    """Few words say whether the sign counts, so either sense will do. Of two losses, the greater is the deeper."""
    way = -1 if left.measure is Measure.RANK else 1
    gaps = (way * (left.value - right.value), abs(left.value) - abs(right.value))
    by_size = max(left.value, right.value) < 0 and re.search("[크커컸큰많작적]", word)
    return any(gap > 0 if more else gap < 0 for gap in gaps[bool(by_size) :])


def _named(reading: PointReading, text: str, facts: list[Fact], context: str) -> list[Fact]:
    """Those that the text tells from the rest, by a word that not all of them share."""
    shared = set.intersection(*map(reading.words, facts)) if facts else set()
    named = [fact for fact in facts if any(has_word(text, word) for word in reading.words(fact) - shared)]
    return reading.best_named(context, reading.best_named(text, named))


def _wrong_orders(reading: PointReading) -> Iterator[str]:
    cited = reading.evidence.facts
    for found in reading.asserted(_COMPARED):
        words = reading.lead(found.start()).split(" ")
        # The thing compared with runs back to the last word that has a subject's particle.
        cut = max((at + 1 for at, word in enumerate(words[:-1]) if re.search("[은는이가도]$", word)), default=0)
        rest, than = " ".join([*words[:cut], found["between"] or ""]), " ".join(words[cut:])
        rights = _named(reading, than, cited, rest)
        lefts = _named(reading, rest, cited, than)
        is_of_two = len(cited) == 2 and unit(cited[0]) is unit(cited[1]) and not re.search(_BASELINE, than)
        if is_of_two and found[0].startswith(" 더"):
            lefts, rights = rights, []
        if is_of_two and not rights and len(lefts) == 1:
            rights = [each for each in cited if each not in lefts]
        elif is_of_two and not rights and not reading.evidence.orders and found[0].startswith("보다"):
            yield "compare: the reading compares two figures; claim `above` or `below` of one"
        lefts = lefts or cited
        pairs = [(a, b) for a in lefts for b in rights if a not in rights and a.measure is b.measure]
        # A fact such as an excess return is a comparison in itself.
        if not pairs or any(re.search("대비|초과", each.label) and len(cited) > 2 for each in lefts):
            continue
        more = bool(found["more"])
        typed = {(a, b) if more else (b, a) for a, b in reading.evidence.orders}
        turned = all((b, a) in typed and a.value * b.value > 0 < a.value for a, b in pairs)
        if turned or not any(_holds(a, b, more, found[0][-2:]) for a, b in pairs):
            a, b = pairs[0]
            yield f"compare: {a.label} is {a.text} and {b.label} is {b.text}; the reading has them the wrong way round"


def wrong_comparisons(reading: PointReading) -> Iterator[str]:
    yield from _wrong_orders(reading)
    facts = reading.sheet.facts.values()
    for found in reading.asserted(_PLACED):
        levels = [each for each in facts if each.measure is Measure.PRICE and has_word(each.label, found[1])]
        closes = [each for each in facts if each.label == "종가"]
        of_another = re.search(r"MA\d|POC|손절|목표|매물", reading.lead(found.start()))
        if len(levels) == len(closes) == 1 and not of_another and not _holds(closes[0], levels[0], bool(found["more"])):
            yield f"compare: the close is {closes[0].text} and {found[1]} is {levels[0].text}; mend the reading"
    for found in reading.asserted(_EXTREME):
        lead = reading.lead(found.start())
        named = [each for each in reading.evidence.facts if any(name in lead for name in reading.names(each.subject))]
        beaten = [
            any(each.label == fact.label and each.value != fact.value and not _holds(fact, each, bool(found["more"]))
                for each in facts)
            for fact in named
        ]  # fmt: skip
        if beaten and all(beaten) and len({each.subject for each in named}) == 1:
            yield f"compare: another's {named[0].label} goes further than {named[0].text}; drop {found[0]}"
