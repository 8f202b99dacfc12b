"""Holds each cited or typed figure, and each date, against the sheet."""

import re
from collections.abc import Iterator

from schemas.facts import Fact, Measure
from tasks.agents.grounding import wording
from tasks.agents.grounding.numerals import Figure, figures
from tasks.agents.grounding.passage import BLANK, CITED, Known, Passage, normal
from tasks.agents.grounding.subjects import speaking_of

_UNITS: dict[Measure, tuple[str, ...]] = {
    Measure.CHANGE_PCT: ("%",),
    Measure.LEVEL_PCT: ("%",),
    Measure.CHANGE_POINTS_PCT: ("%p",),
    Measure.CHANGE_BP: ("bp",),
    Measure.PRICE: ("원", ""),
    Measure.KRW: ("원", ""),
    Measure.NET_KRW: ("원", ""),
    Measure.SHARES: ("주", ""),
    Measure.NET_SHARES: ("주", ""),
    Measure.NET_CONTRACTS: ("계약", ""),
    Measure.LEVEL: ("", "점", "배", "원", "달러"),
    Measure.NET_LEVEL: ("", "점"),
    Measure.TIMES: ("배", ""),
    Measure.SCORE: ("", "점"),
    Measure.COUNT: ("개", ""),
    Measure.RANK: ("위", ""),
    Measure.DAYS: ("일", ""),
}
_DATE = re.compile(
    r"(?<![\d.])(?:(?P<year>20\d\d)(?:[-./]|년 ?)|(?=\d\d?(?:월|/)))(?P<month>1[0-2]|0?[1-9])(?:[-./]|월 ?)"
    r"(?P<day>3[01]|[12]\d|0?[1-9])(?![\d%]|\.\d)(?:일|(?<![월 ]\d)(?<![월 ]\d\d))"
)
_NO_QUANTITY = re.compile(
    "|".join(
        (
            (
                r"(?<![A-Za-z])(?!KRW|USD)[A-Za-z][A-Za-z&_]{0,12}(?:-(?<![A-Z]{3}-))?\d{1,4}"
                r"(?![\d%원억조배]|[.,]\d|만 ?[원주])[A-Z]?\d{0,2}"
            ),
            (
                r"(?:코스피|KOSPI|코스닥|KOSDAQ|S&P|나스닥|러셀|닛케이) ?(?:100|150|200|225|"
                r"500|2000)(?![\d,.%])|MA \d{1,3}|UNIT [\d.]{1,3}"
            ),
            (
                r"(?<![\d.,])(?:\d{1,3} ?(?:[·/~-]|,(?!\d{3})) ?){1,3}\d{1,3} ?(?:(?:거래|영업)?일|"
                r"주(?![을를])|개월|분기|년|차)"
            ),
            r"(?<![\d.,])\d{1,3} ?(?:개월|개? ?분기|분(?!위)|시(?![장총가])|년|월|봉)",
            (
                r"(?<![\d.,+만천억-])(?<![만천억] )\d{1,2} ?주(?= ?(?:[신최]?[고저][가점]|[선간일째전만새차내뒤후]|"
                r"연속|동안|이[동평내]|평균|수익))"
            ),
            r"(?<![\d.,])20\d\d(?:년|\.[01]\d(?!\d)| ?(?=Q\d|\dQ))",
            (
                r"(?<![\d.,])\d{1,2}(?:차|단계|번째|세대|가지|축|대 |상|자 ?배정|나노|nm|[QHGD]\d{0,2}"
                r"(?![A-Za-z])|:\d\d(?![\d.]))"
            ),
            (
                r"(?<![\d.,])1 ?(?::|대) ?(?=[\d\ue010])|\d{1,3}점 만점|(?<!\S)\(?\d[.)](?= )|"
                r"(?<=상위 )\d{1,2}(?![\d.,%])개?"
            ),
            r"(?<=[\d\ue010])(?:/10{1,2}| ?(?::|대) ?1)(?![\d%]|[.,]\d)",
        )
    )
)
_STREAK = re.compile(r" ?연속|째")
_RESCALED = re.compile(r"만(?= ?원)|억|조(?![정건])|달러|계약")
_CLAUSE = re.compile(rf".*(?:[,{CITED}{BLANK}]|[고며나데만서] |\d[%원주억조배])", re.S)
_REPORTED = re.compile(r"기사|보도|뉴스|헤드라인|공시|제목")
_SUPPOSED = re.compile(r"면[ ,]|여부|는지|필요|[해돼어와]야")
_INDEX_SPEAKS = re.compile(r"(?:코스피|코스닥|KOSPI|KOSDAQ|지수)[는은가도]? $")
_OWN_CLAUSE = re.compile(
    r"(?:[은는이가도]?|의 (?:등락률|수익률|종가|주가|낙폭|거래대금)[은는이가]) "
    r"(?:(?:당일|오늘|이날|약) )?"
)
_USUAL_WINDOWS = (1, 2, 3, 5, 10, 20, 60, 120, 200, 240, 250)
_SMALL_COUNT = 3
_NEARBY_CHARS = 80


def _signed(fact: Fact) -> bool:
    return fact.text[0] in "+-"


def _surroundings(passage: Passage, start: int, end: int) -> tuple[str, str, str]:
    """The sentence up to a figure, what follows it, and the few following words that may still describe it."""
    opening, closing = passage.sentence_span(start)
    tail = passage.text[end : min(closing, end + _NEARBY_CHARS)]
    return passage.text[max(opening, start - _NEARBY_CHARS) : start], tail, re.split(rf"[,{CITED}]", tail)[0][:12]


def _mislabelled(passage: Passage, start: int, end: int, fact: Fact) -> bool:
    lead, _, near = _surroundings(passage, start, end)
    if place := passage.respectively(start):
        listed = passage.text[passage.sentence_span(start)[0] : place[0]]
        return wording.mislabels(wording.whose_turn(listed, place[1]), "", normal(fact.label))
    if fact.subject and _INDEX_SPEAKS.search(lead) and not _INDEX_SPEAKS.search(f"{fact.label.split(' ')[0]} "):
        return True
    # "삼성전자는 6.12% 내렸다" does not become true because the index did.
    if not fact.subject and any(_OWN_CLAUSE.fullmatch(passage.text, ends, start) for _, ends, _ in passage.mentions):
        return not wording.names_the_market(near)
    if wording.passes_off_as_today(passage.sentence(start), fact.label):
        return True
    clause = _CLAUSE.match(lead)
    return wording.mislabels(lead[clause.end() if clause else 0 :], near, normal(fact.label))


def wrong_citations(passage: Passage, known: Known) -> Iterator[str]:
    for at, name in passage.citations.items():
        fact = known.sheet.facts.get(name)
        cited = fact or known.sheet.items.get(name)
        if cited is None:
            yield f"citation: {{{name[:40]}}} is not an id that was given"
        elif cited.subject not in speaking_of(passage, known, at, at + 1):
            yield f"citation: {{{name}}} is about {known.name(cited.subject)}; name it right before the citation"
        elif fact:
            lead, tail, _ = _surroundings(passage, at, at + 1)
            # A label such as 순매수 may stand before a negative figure, whose printed sign then speaks.
            before = wording.direction_before(lead)
            said = wording.direction_after(tail) or (before if before < 0 or "상승" in lead[-6:] else 0)
            rescaled = _RESCALED.match(passage.text, at + 1)
            if _signed(fact) and said * fact.value < 0:
                yield f"direction: {{{name}}} is {fact.text}, and the words beside it say the opposite"
            elif (rescaled and fact.measure is not Measure.LEVEL) or (lead[-2:].strip() == "-" == lead[-1:]):
                yield f"citation: {{{name}}} prints as {fact.text}; add no sign or unit"
            elif _mislabelled(passage, at, at + 1, fact):
                yield f"label: {{{name}}} is {fact.label}, not what the sentence calls it"


def unknown_dates(passage: Passage, known: Known) -> Iterator[str]:
    for found in _DATE.finditer(passage.text):
        held = {(day.year, day.month, day.day) for day in known.days}
        held |= {(int(each["year"] or 0), int(each["month"]), int(each["day"])) for each in _DATE.finditer(known.text)}
        year, month, day = int(found["year"] or 0), int(found["month"]), int(found["day"])
        passage.blank(*found.span())
        if not any((month, day) == each[1:] and (not year or each[0] in (0, year)) for each in held):
            yield f"date: {found[0]} is not a date that was given"


def _has_size(figure: Figure, fact: Fact) -> bool:
    size, unit = abs(fact.value), figure.unit
    if fact.measure is Measure.CHANGE_BP and unit == "%p":
        size, unit = size / 100, "bp"
    elif unit == "%" and fact.measure is Measure.TIMES and "대비" in fact.label:
        size, unit = size * 100, "배"
    elif unit == "%" and "백분위" in fact.label:
        unit = ""
    # 억 and 조 with no unit mean won.
    if unit not in _UNITS[fact.measure] or (not unit and figure.size >= 1e8 and "주" in _UNITS[fact.measure]):
        return False
    return figure.low * (1 - 1e-12) <= size <= figure.high * (1 + 1e-12)


def _has_sign(passage: Passage, figure: Figure, fact: Fact) -> bool:
    lead, tail, _ = _surroundings(passage, figure.start, figure.end)
    if not _signed(fact):
        # A stop's distance is a plain size that writers give a minus.
        return figure.sign >= 0 or fact.measure is Measure.LEVEL_PCT
    after = wording.direction_after(tail)
    said = figure.sign or after or wording.direction_before(lead)
    if not said:
        return fact.value >= 0 or wording.speaks_of_a_fall(passage.sentence(figure.start))
    return said * fact.value >= 0 and after * fact.value >= 0


def _is_written(passage: Passage, known: Known, figure: Figure, subjects: set[str]) -> bool:
    """Whether a state, a label or an item of these subjects holds the figure."""
    lines = [line for subject in subjects for line in known.words.get(subject, ())]
    # A headline's 14% 급등 may be days old, so it passes only as the headline's.
    reported = figure.unit != "%" or _REPORTED.search(passage.sentence(figure.start))
    items = (item for item in known.sheet.items.values() if item.subject in subjects)
    lines += [normal(item.text) for item in items if reported or item.kind != "뉴스"]
    if figure.unit == "일":
        lines = [line for line in lines if _STREAK.search(line)]
    return any(
        figure.low <= held.size <= figure.high
        and figure.sign * held.sign >= 0
        and (held.unit == figure.unit or {held.unit, figure.unit} == {"", "원"})
        for line in lines
        for held in figures(line)
    )


def _counts_what_is_given(passage: Passage, known: Known, figure: Figure) -> bool:
    """Prose may count the sheet's own stocks and items, but not recount what a fact has counted."""
    sheet, (lead, _, near) = known.sheet, _surroundings(passage, figure.start, figure.end)
    counted = (fact.label.partition(" ")[0] for fact in sheet.facts.values() if fact.measure is Measure.COUNT)
    if figure.unit != "개" or any(word in lead[-16:] + near for word in counted):
        return False
    themes = set(known.subjects.values()) - sheet.stocks.keys()
    return figure.size <= _SMALL_COUNT or figure.size in (len(sheet.stocks), len(sheet.items), len(themes))


def _is_window(passage: Passage, known: Known, figure: Figure) -> bool:
    """Whether so many 일 name a span or a day of the month, and do not count a streak."""
    lead, tail, _ = _surroundings(passage, figure.start, figure.end)
    if _STREAK.match(tail) or lead.endswith("일 중 "):
        return figure.size in _USUAL_WINDOWS and bool(_SUPPOSED.search(tail))
    return (
        figure.size in _USUAL_WINDOWS
        or any(day.day == figure.size for day in known.days)
        or bool(re.search(rf"(?<!\d){figure.size:.0f}(?:거래)?일", known.text))
    )


def false_figures(passage: Passage, known: Known) -> Iterator[str]:
    for figure in figures(_NO_QUANTITY.sub(lambda found: BLANK * len(found[0]), passage.text)):
        if figure.unit == "일" and _is_window(passage, known, figure):
            continue
        subjects = speaking_of(passage, known, figure.start, figure.end)
        typed = passage.text[figure.start : figure.end]
        sized = [fact for fact in known.sheet.facts.values() if fact.subject in subjects and _has_size(figure, fact)]
        signed = [fact for fact in sized if _has_sign(passage, figure, fact)]
        if any(not _mislabelled(passage, figure.start, figure.end, fact) for fact in signed):
            continue
        if signed:
            yield f"label: {typed} is {signed[0].label}, not what the sentence calls it"
        elif sized:
            yield f"direction: {typed} has the wrong sign or direction; {sized[0].label} is {sized[0].text}"
        elif not (_is_written(passage, known, figure, subjects) or _counts_what_is_given(passage, known, figure)):
            yield f"figure: {typed} is not among that subject's facts; cite an id or leave it out"
