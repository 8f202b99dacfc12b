"""A point's typed claims, checked against the sheet: subject, sign, state, quotation, order, streak and record."""

import re

from schemas.facts import Fact, FactSheet, Item, Measure, State
from tasks.llm.figures import among_peers, fitting_signs, over_time, streak, unit
from tasks.llm.outside_text import LONGEST_QUOTATION, find_quotation, letters
from tasks.llm.points import Cited, Point

_SIGNS = {"+": 1, "-": -1, "−": -1, "0": 0, "↑": 1, "↓": -1}


class CitedFacts:
    def __init__(self, point: Point, sheet: FactSheet) -> None:
        self._sheet = sheet
        self.entries: list[Fact | State | Item] = []
        """What is printed. An item is cut to its quotation."""
        self.items: list[Item] = []
        """The quoted items, whole."""
        self.runs: list[int] = []
        self.findings: list[str] = []
        """The orders, streaks and records that hold, in code's words."""
        self.failures = [failure for failure in map(self._cite, point.facts) if failure]
        self.entries = list(dict.fromkeys(self.entries))
        self.facts = [each for each in self.entries if isinstance(each, Fact)]
        self.states = [each for each in self.entries if isinstance(each, State)]

    def _cite(self, cited: Cited) -> str | None:
        sheet, name, says = self._sheet, cited.id.strip("{} "), cited.says.strip("{} ")
        if not (entry := sheet.facts.get(name) or sheet.states.get(name) or sheet.items.get(name)):
            return f"id: {name[:40]} is not on the sheet; use an id that is, or drop the point"
        own, told = sheet.name(entry.subject), letters(cited.of)
        others = {letters(each) for other in sheet.subjects - {entry.subject} for each in (other, sheet.name(other))}
        if told and told in others and told not in letters(f"{own} {getattr(entry, 'label', '')} {entry.text}"):
            return f"subject: {name} is about {own}, not {cited.of}; say so in `of` and in the reading"
        if isinstance(entry, Item):
            if not (found := find_quotation(says, entry.text)) or len(found) > 2 * LONGEST_QUOTATION:
                return f"quotation: {name} does not hold 「{says[:60]}」; copy one phrase or sentence of it exactly"
            self.items.append(entry)
            # Code wrote a result's line, and its figures mean nothing without its head.
            self.entries.append(entry if entry.kind == "실적" else entry._replace(text=found))
            return None
        self.entries.append(entry)
        if isinstance(entry, State):
            is_part = len(entry.value) > 20 and letters(says) in letters(entry.value)
            if is_part or letters(says) in map(letters, (entry.value, entry.text, f"{entry.label} {entry.text}")):
                return None
            return f"state: {name} ({entry.label}) is {entry.text}, not {says[:40]}; copy it, and read it so"
        if cited.claim == "is":
            fits = _SIGNS.get(says, 2 if says else None) in fitting_signs(entry) or says == entry.text
            mend = '`says` is its sign, + - or 0; for a ratio, its side of one; else ""'
            return None if fits else f"direction: {name} ({entry.label}) is {entry.text}; {mend}"
        check = {"streak": self._streak, "highest": self._record, "lowest": self._record}.get(cited.claim, self._order)
        return check(name, entry, cited.claim, says)

    def _order(self, name: str, fact: Fact, claim: str, says: str) -> str | None:
        if not (other := self._sheet.facts.get(says)) or unit(fact) is not unit(other):
            return f"compare: `says` must be the id of a figure in the unit of {name}; mend it, or claim `is`"
        pair = (other, fact) if claim == "below" else (fact, other)
        left, right = (abs(each.value) if claim == "outweighs" else each.value for each in pair)
        if left <= right:
            return f"compare: {name} ({fact.text}) {claim} {says} ({other.text}) is false; mend it, and the reading"
        self.entries.append(other)
        dated = (fact.subject, fact.label) == (other.subject, other.label)
        apart, whose = fact.subject != other.subject, self._sheet.name
        sides = (f"{whose(it.subject)} " * apart + f"{it.as_of:%y.%m.%d} " * dated + it.label for it in pair)
        self.findings.append("절댓값은 " * (claim == "outweighs") + " > ".join(sides))
        return None

    def _streak(self, name: str, fact: Fact, _: str, says: str) -> str | None:
        if not (told := re.fullmatch(r"([-−+↑↓]) ?(\d{1,3})", says)):
            return f"streak: `says` of {name} must be a way and a count, such as +3, -3, ↑3 or ↓3"
        way, count, by_steps = _SIGNS[told[1]], int(told[2]), told[1] in "↑↓" or fact.text[0] not in "+-"
        if "연속" in fact.label or f"{fact.value:.0f}일 중" in fact.label:
            length = int(fact.value) * (way == (-1 if re.search("하락|순매도", fact.label) else 1))
        elif length := len(run := streak(fact, self._sheet, way, by_steps=by_steps)):
            series = over_time(fact, self._sheet)
            self.entries += reversed(series[series.index(run[0]) - by_steps : series.index(run[-1]) + 1])
            word = (("감소", "증가") if by_steps else ("음수", "양수"))[way > 0]
            self.findings.append(f"{fact.label} {length}회 연속 {word}")
        if length < max(count, 2):
            return f"streak: {name} ({fact.label}) has gone {told[1]} {length} times running; drop the streak"
        self.runs.append(length)
        return None

    def _record(self, name: str, fact: Fact, claim: str, says: str) -> str | None:
        way = (1 if claim == "highest" else -1) * (-1 if fact.measure is Measure.RANK else 1)
        fields = {"time": ("기간", over_time(fact, self._sheet)), "peers": ("대상", among_peers(fact, self._sheet))}
        for scope, rivals in [fields[says]] if says in fields else fields.values():
            if len(rivals) > 1 and all(way * fact.value >= way * each.value for each in rivals):
                word = "최고" if claim == "highest" else "최저"
                self.findings.append(f"{fact.label} 주어진 {len(rivals)}개 {scope} 중 {word}")
                return None
        return f"record: the sheet does not show {name} ({fact.text}) to be the {claim} of its kind; claim `is`"
