"""A reading, beside its evidence: what it asserts, and which facts its words name. The words are the sheet's own."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from schemas.facts import Fact, FactSheet
from tasks.llm.grounding.evidence import CitedFacts
from tasks.llm.outside_text import readable

_SPELLINGS = {
    "외국인": "외인",
    "코스피": "KOSPI",
    "코스닥": "KOSDAQ",
    "(?:오늘|금일|하루|(?<![\\d월] )(?<!\\d)1일)(?!도)": "당일",
    "(\\d+)일 ?(?:이동 ?평균선?|이평선?|선(?![물반]))": r"MA\1",
    "(?<![가-힣])이익(?!률)": "영업이익",
    "매출액": "매출",
    "스마트 ?머니|큰손": "외인과 기관",
    "원화[가는]? 강세": "환율 하락",
    "원화[가는]? 약세": "환율 상승",
    "원[·/]? ?달러(?: 환율)?|USD/KRW": "환율",
    "WTI(?: ?유가| ?원유)?": "유가",
    "(?:이|해당|동) (?:종목|회사)|종목 자체": "주가",
}
_BREAK = r"[.!?;](?!\d)|,|지만|으나|므로|반면|달리|는데|(?<![재최광공사보참경])[고며] (?!있)"
# What follows a word tells whether it is asserted: the first of these two to appear decides.
_TOLD = re.compile(
    r"[했었았였됐졌렸랐왔섰쳤냈났샀](?!다[고면는]|는지|을|더라)|있[어고으다는]|중이|이어[서 ]|이라 |[라어아해돼]서 |"
    r"[.!?;]|지만|으나|므로|는데|(?<=[가-힣]{2}[고며어아해돼]),|$|"
    # A premise is told as so, however the conclusion is hedged.
    r"(?:(?<![가-힣])커|(?<=[가-힣])[아어해돼라져쳐며]) (?=\S{2,} \S)(?!\S+[지기] |[^.]*(?:면|경우|야)[ ,])"
)
_DOUBTED = re.compile(
    r"없|않|못|아[니닌닐님]|미확인|미정|부재|부족|실종|여부|필요|경우|(?<![반측국전표])면[ ,]|[는될할인을]지|"
    r"[될할올질릴낼날칠꿀] |을 [수것때듯만]|까지|[해돼어와져봐여줘]야|기다|불확실|불분명|무관|모[른르]|보다|"
    r"어[렵려]|가능|우려|위험|리스크|변수|"
    r"관건|기대|전망|예상|예측|제안|여[지력]|압력|쉽|쉬[운워]|(?<![가-힣])(?:시|전|뒤|후|이후)(?:에|에는|에도)?[ ,]|→|"
    r"[라다]기|더라도|이르다|대신|의심|취약|멀[다어]|달리|벗어|해소|약[하해화한]|둔화|[멈꺾끊]|되돌|만회|베팅|시그널|"
    r"[을를] 지나|끝[나났]|[가이] \S+로 (?:바뀌|돌아|전환)|에서 \S+로 |[이였했]던|사라[져졌]|잃|조짐|반증"
)
# A word that is the subject of a verb with an object is taken for granted, whatever is foreseen or denied of that verb.
_GRANTED = re.compile(
    r"\S*[이가] (?:\S+ ){0,2}\S+[을를] (?![^.]*(?:(?<![반측국전표])면[ ,]|경우|[해돼어와져봐여줘]야|[는할을]지))"
)
NO_SUBJECT = re.compile(
    r"\d+일|당일|같은|순매수\S*|등락률?|수익률|대비|전년|동기|평균|변화|누적|분기의?|직전|합산|증감률|가속|중|주간|[\d.]+"
)


@lru_cache(maxsize=4096)
def spelt_alike(text: str) -> str:
    text = "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
    for spelling, word in _SPELLINGS.items():
        text = re.sub(spelling, word, text)
    return text


class PointReading:
    def __init__(self, text: str, evidence: CitedFacts, sheet: FactSheet) -> None:
        self.raw, self.text, self.evidence, self.sheet = text, spelt_alike(text), evidence, sheet
        labels = [*sheet.subjects, *sheet.stocks.values(), *(fact.label for fact in sheet.facts.values())]
        self.labels = " | ".join([*labels, *(f"{each.label} {each.text}" for each in sheet.states.values())])
        """All that code wrote on the sheet."""
        self.texts = " | ".join(readable(item.text) for item in sheet.items.values())
        self.is_korean = all(re.search("[가-힣]", item.text) for item in sheet.items.values())
        """Korean words cannot be looked up in an English headline."""

    def asserted(self, pattern: str) -> Iterator[re.Match[str]]:
        """Where the pattern is told as so, and not denied, supposed, feared or foreseen."""
        for found in re.finditer(pattern, self.text):
            doubt, told = (each.search(self.text, found.end() - 1) for each in (_DOUBTED, _TOLD))
            is_supposed = re.search(
                r"(?:[으되하이리지가오나서]면|경우),? [^.]*$|\b[못안] $", self.text[: found.start()]
            )
            granted = _GRANTED.match(self.text, found.end())
            is_granted = granted and doubt and granted.end() <= doubt.start()
            if not is_supposed and (not doubt or is_granted or (told and told.start() < doubt.start())):
                yield found

    def lead(self, at: int) -> str:
        """Its clause, up to this place."""
        return re.split(_BREAK, self.text[:at])[-1]

    def names(self, subject: str) -> set[str]:
        """A theme is also called by the head of its name, or by either half."""
        name = spelt_alike(self.sheet.name(subject))
        return {each.strip() for each in (name, *name.partition("(")[0].split("/")) if subject and each.strip()}

    def words(self, fact: Fact) -> set[str]:
        words = set(re.findall(r"[\w&]+", spelt_alike(fact.label))) | self.names(fact.subject)
        of_price = all(map(NO_SUBJECT.fullmatch, fact.label.split())) or fact.label == "종가"
        words |= {"지수", "시장"} if fact.label.startswith("KOS") else set()
        return words | ({"주가"} if of_price and fact.subject in self.sheet.stocks else set())

    def best_named(self, text: str, facts: Iterable[Fact]) -> list[Fact]:
        """Those of which the text has the most words."""
        scores = {fact: sum(has_word(text, word) for word in self.words(fact)) for fact in facts}
        return [fact for fact, score in scores.items() if score == max(scores.values())]


def has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\dA-Za-z]){re.escape(word)}(?![\dA-Za-z])", text))
