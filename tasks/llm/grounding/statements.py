"""A state, a record or an event in a reading must be one that its evidence holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from schemas.facts import UNKNOWN, Item
from tasks.llm.figures import streak
from tasks.llm.grounding.reading import PointReading, spelt_alike
from tasks.llm.outside_text import letters, readable

_PATTERNS = ("매집", "추격", "차익실현", "혼조", "폭탄")
_GROWTH, _AXIS = "(?:추세|(?<!역)성장|증가)[세율]?[이가은는도]? ", r"{axis}(?: 여건| 환경| 축)?[은는이가도] (?:\S+ )?"
# By a state's label: each value that it can take, and the words that assert that value.
_VALUES = {
    "매크로 국면": {"risk_on": "(?:위험|자산) ?선호|(?i:risk.on)|리스크 ?온", "risk_off": "위험 ?회피|(?i:risk.off)"},
    "추세|주봉 추세": {word: f"(?<!단기 ){word} ?추세|추세[는가도] {word}" for word in ("상승", "하락", "횡보")},
    "구조": {"돌파": "베이스[를 ]*돌파", "눌림목": "눌림목 ?(?:구조|이다)", "박스권": "박스권(?:에 [갇머]| 구조|이다)"},
    "패턴": {word: f"{word}(?: ?패턴| 국면| 구간|이 진행|이 확인)|패턴[은이] {word}" for word in _PATTERNS},
    "이익 추세": {"흑자전환": "흑자 ?(?:전환|로 돌아)", "적자": "적자 ?(?:전환|지속|로 돌아)",
                  "가속": f"{_GROWTH}가속", "감속": f"{_GROWTH}감속"},
    "밸류에이션": {"저평가": "저평가", "고평가|극단": "고평가|비[싸싼] (?:수준|구간)", "극단": "극단 (?:수준|구간)"},
    "생명주기": {"COOLING": "COOLING|냉각", "ACCELERATING": "ACCELERATING|가속 (?:단계|국면)",
                 "EMERGING": "EMERGING|태동", "LEADING": "주도 (?:단계|국면)"},
    "과밀": {"high|moderate": "과밀(?:[도은이가 ]*(?:높|심[하해한각])|해|하다|한 | 상태)", "low": "과밀[도은이가 ]*낮"},
    "채권·주식 충돌": {"severe": "충돌[은이도]? ?심[각하해한]", "none": "충돌[은이도]? ?없[다어고으](?!고)"},
    "채점": {"HIT|맞음": r"시그널[은이] (?:\S+ )?(?:적중|맞았)", "MISS": r"시그널[은이] (?:\S+ )?빗나"},
    "VIX 기간 구조": {"^콘탱고$": "콘탱고", "백워데이션$": "백워데이션"},
    ".+ 축 판정": {word: _AXIS + word for word in ("우호", "부담")},
}  # fmt: skip
_ABSENT, _PRESENT = ("아니오", "없음"), r"(?=[가이도은는를]? ?(?:있|확인|나[타왔]|뚜렷|[했하중]|이어|\S+[을를] ))"
_HIGHEST, _SHORT_OF = "신고가|최[고대]|역대|사상", r"(?![가치]?(?:에 가[까깝]|에 근접| 부근| 근처| 대비))"
_RECORDS = {
    r"연속(?!성)|[일흘틀새주기]째|연일|내내|매일|하루도 빠": r"연속|[일주기]째|연일|\d일 ?(?:동안|간)",
    r"신고가|(?:사상|역대|연중|52주|이래|분기) ?최[고대]|최[고대]치|최고가|최대 (?:실적|규모|폭)|기록적": _HIGHEST,
    r"신저가|(?:사상|역대|연중|52주|이래) ?최[저악]|최저[치가]": "신저가|최[저악]",
    r"(?:사상|이래|만에|올해|들어) (?:처음|첫|가장|최[고대저])|전례 ?없": "처음|첫|최[초고대저]|만에",
}
_COUNTS = {"이틀": 2, "사흘": 3, "나흘": 4, "닷새": 5, "엿새": 6, "열흘": 10, "두": 2, "세": 3, "네": 4, "다섯": 5}
_COUNTED = re.compile(rf"(?<![가-힣])(\d+|{'|'.join(_COUNTS)}) ?(?:거래일|일|개? ?분기|주)? ?(?:연속|째)")
_OPPOSITES = (
    ("타결|합의|성사|봉합", "결렬|무산|불발|파행"),
    ("승인|허가|통과", "불허|거절|반려|불승인|부결|보완 ?요구"),
    ("체결|따[냈내]|수주[했에]", "해지|취소|파기|철회"),
    ("상향", "하향"), ("인상", "인하"), ("승소", "패소"), ("성공", "실패"), ("재개", "중단"),
    ("순매수|사자|매수[로세]", "순매도|팔자|매도[로세]"), ("급등|반등했|상승했", "급락|폭락|하락했"),
    ("흑자", r"적자|이익 -[\d,.]+[억조]"), ("규제 ?완화", "규제 ?강화"),
    ("상회|웃[도돌돈]|서프라이즈", "하회|밑[도돌돈]|쇼크"), ("취득|매입|인수", "처분|매각"),
    ("증가|급증|늘[었어]|호조|호실적|↑|\\+\\d", "감소|급감|줄[었어]|부진|↓|(?<!\\d)-\\d"),
)  # fmt: skip
_EVENTS = (
    "(?<!내)수주|공급 ?계약|계약 ?체결|납품", "유상 ?증자|유증", "무상 ?증자|무증", "자사주|자기 ?주식", "배당",
    "합병|인수|M&A", "MOU|협약|제휴|협력", "FDA|임상|승인|허가", "특허", "증설|공장", "소송|[승패]소", "횡령|배임|압수",
    "파업|노조", "관세", "목표 ?주?가 ?[상하]향", "금리 ?인[상하]", "기술 ?(?:수출|이전)",
    "전환 ?사채|CB", "보조금|지원책|부양책|추경", "무산|결렬|불발|해지|취소|철회",
    "지수 ?편입|MSCI", "리콜|화재", "신제품|출시|양산", "규제", "협상|타결|휴전", "서프라이즈|쇼크|컨센서스|기대치",
)  # fmt: skip
_REPORTED = (
    r"(?! ?(?:역량|능력|경쟁력|기반|기회|잔고))"
    r"(?=[^.,]{0,12}?(?:[했됐냈졌돈았돼]|소식|공시|발표|덕|힘입|때문|여파|영향으로|호재|배경|원인|이끌|촉발)|"
    r"(?: \S+)?[이가] (?:\S+ ){0,2}\S+[을를] )"
)
_CAUSE = (
    r"((?:\w+ )?\w{2,}?)(?:[이가의에]|으?로)? (?:때문|덕[에분]|여파|힘입|소식|탓|따른)(?!.*(?:보인다|듯|추정|수 있))"
)
# Causes that are read off prices, flows and statements, and need no text.
_OF_THE_MARKET = re.compile(
    "매[수도물집]|수급|상승|하락|[급폭][등락증감]|[강약]세|부[진담]|기저|효과|증가|감소|개선|악화|둔화|성장|"
    "과[열밀]|실[적현]|순환매|조정|반등|이탈|유[입출]|쏠림|변동|추세|심리|흐름|부[족재]|확대|축소|집중|냉각|호조|"
    "레버리지|[기은는한된던]$"
)


def wrong_states(reading: PointReading) -> Iterator[str]:
    states = list(reading.sheet.states.values())
    for found in reading.asserted("(?<![A-Z_])(?:LEADING|STRONG|ACTIVE|HIT|MISS)"):
        cited = [each.value for each in reading.evidence.states if each.value.isupper()]
        if found[0] not in (cited or reading.labels):
            yield f"state: no cited state is {found[0]}; read it as it is"
    for label, values in _VALUES.items():
        alike = [each for each in states if re.fullmatch(label, each.label)]
        for axis in {each.label.split()[0] if "축" in label else "" for each in alike}:
            for value, words in values.items():
                for found in reading.asserted(words.replace("{axis}", axis)):
                    lead, meant = reading.lead(found.start()), [each for each in alike if each.label.startswith(axis)]
                    named = [each for each in meant if any(name in lead for name in reading.names(each.subject))]
                    named = named or [each for each in meant if "주봉" in lead and "주봉" in each.label]
                    named = named or [each for each in meant if each in reading.evidence.states]
                    if not any(re.search(value, each.value) for each in named or meant):
                        state = (named or meant)[0]
                        yield f"state: {state.label} is {state.text}, not {found[0]}; read it as it is"
    for label in {each.label for each in states if " " in each.label}:
        held, words = {each.value for each in states if each.label == label}, re.escape(spelt_alike(label))
        if held <= {*_ABSENT} and any(reading.asserted(words + _PRESENT)):
            yield f"state: {label} is {held.pop()}; do not assert it"
        elif held.isdisjoint((*_ABSENT, UNKNOWN, "none")) and re.search(
            rf"{words}[가이도은는]? (?:없[다어고으]|아니[다어고])(?!고)", reading.text
        ):
            yield f"state: {label} is {held.pop()}; do not deny it"


def unheld_records(reading: PointReading) -> Iterator[str]:
    facts, evidence = reading.evidence.facts, reading.evidence
    states = (f"{each.label} {each.value}" for each in evidence.states if each.value not in (*_ABSENT, UNKNOWN))
    held = " ".join([*(each.label for each in facts if each.value), *states, *(each.text for each in evidence.items)])
    # The sheet's few periods show no record of a year or of all time.
    held += "" if re.search("사상|역대|이래|52주|연중|신[고저]가", reading.text) else " ".join(evidence.findings)
    # An unclaimed streak is shown by a count of days that fills its window, or by citing its figures.
    runs = {abs(each.value) for each in facts if "연속" in each.label or f"{each.value:.0f}일 중" in each.label}
    for fact, way, by_steps in product(facts, (1, -1), (True, False)):
        run = streak(fact, reading.sheet, way, by_steps=by_steps) if by_steps or fact.text[0] in "+-" else []
        runs |= {len(run)} if len({*run} & {*facts}) > 1 else set()
    runs |= {*evidence.runs}
    for words, holding in _RECORDS.items():
        for found in reading.asserted(f"(?:{words}){_SHORT_OF}"):
            if not re.search(holding, held) and not ("연속" in holding and any(runs)):
                yield f"record: nothing cited shows {found[0]}; claim a `streak`, `highest` or `lowest`, or drop it"
    for found in _COUNTED.finditer(reading.text):
        if runs and (_COUNTS.get(found[1]) or int(found[1])) > max(runs) and found[0] not in held:
            yield f"record: the cited facts hold no {found[0]}; drop the count"


def unfound_mentions(reading: PointReading, mentions: Sequence[str]) -> Iterator[str]:
    """Those that the point lists, and what its reading gives as a cause. Each word is looked up by its stem."""
    kinds = " ".join(each.kind for each in reading.sheet.items.values())
    given = letters(spelt_alike(f"{reading.labels} {reading.texts} {kinds}"))
    listed = [(mention, any) for mention in mentions] + [(cause, all) for cause in re.findall(_CAUSE, reading.text)]
    for mention, lacks in listed if reading.is_korean else ():
        words = [letters(word) for word in spelt_alike(mention).split()]
        if lacks(word[: max(2, len(word) - 2)] not in given and not _OF_THE_MARKET.search(word) for word in words):
            yield f"mention: the sheet does not tell of {mention[:40]}; use its own word, or drop the claim"


def unquoted_events(reading: PointReading, quoted_so_far: Sequence[Item]) -> Iterator[str]:
    evidence = reading.evidence
    quoted = " ".join(readable(item.text) for item in evidence.items)
    for one, other in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)):
        may_be_of_a_figure = re.search("↑|순매|급등", one + other) and evidence.facts
        if re.search(other, quoted) and not re.search(one, quoted) and not may_be_of_a_figure:
            for found in reading.asserted(one):
                yield f"event: the cited text says the opposite of {found[0]}; read it as it is"
    held = " ".join([reading.labels, *(readable(item.text) for item in quoted_so_far)])
    for event in _EVENTS if reading.is_korean else ():
        for found in reading.asserted(f"(?:{event}){_REPORTED}"):
            if not re.search(f"{event}|계약" if "수주" in event else event, re.sub("공급[에을해했]", "납품", held)):
                yield f"event: no quoted text tells of {found[0]}; quote the item that does, or drop the claim"
