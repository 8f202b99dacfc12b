"""What the words around a figure say of it: which way it went, and what it measures."""

import re

_UP = r"상승|급등|폭등|반등|강세|증가|급증|폭증|성장|순매수|매수|매입|순유입|유입|흑자|상회|매집|랠리|상향|도약|↑"
_DOWN = (
    r"하락|급락|폭락|반락|추락|약세|감소|급감|역성장|순매도|매도|매각|투매|순유출|유출|"
    r"적자|손실|하회|조정|후퇴|처분|하향|↓"
)
_UP_VERB = (
    r"올[라랐]|오[르른름]|뛰|뛴|치솟|솟[구아]|튀어|늘[어었고며려렸]|끌어올|밀어 ?올|사들|샀|사[고며] |"
    r"담[았아은]|쓸어|모[았아으]|받아[내냈]|웃[도돌돈]|높[다은아았고게]|위[에다로]|불어"
)
_DOWN_VERB = (
    r"내[리려렸린림]|떨어|빠[지져졌진]|되?밀[리려렸린]|줄[어었고며여였]|팔[아았고며]|(?<![가-힣])판 |던[지져졌진]|"
    r"밑[도돌돈]|낮[다은아았고게]|아래|주저앉|내[놓놨던다]|쏟아[내냈]|무너|미끄러|곤두박질|끌어내|덜어|털어|뒷걸음"
)
_ADVERB = (
    r"(?:(?:넘게|이상|가까이|가까운|넘는|가량|정도|크게|소폭|대폭|더|추가|다시|"
    r"대규모|동반|각각|모두|규모의|규모로|규모를|큰 폭(?:으로|의)?|주식을|매물을|"
    r"[가-힣]{2,6}에서|장중|하루 만에|물량을|"
    r"가파르게|가파른|급격히|강한|누적|수준의|달하는|이르는) ?){0,3}"
)
_STRAIGHT_AFTER = re.compile(
    rf"\)?(?: ?원)?(?:어치)?대?(?:의|을|를|이나|나|만큼|이|가|씩|에(?= [달이가]))? ?{_ADVERB}(?:영업|순)??"
    rf"(?:(?P<up>{_UP}|{_UP_VERB})|{_DOWN}|{_DOWN_VERB})(?! ?(?:추세|여력|압력|신호|"
    rf"가능|[가-힣]{{0,3}}지 [않못]|[이가] 아[니닌]))"
)
# After 로 a noun may open a new thought, as in "-3%로 상승 추세가 꺾였다", so only a predicate counts.
_AS_PREDICATE = (
    r"(?=했|하며|해 |하였|한 |세?(?:다|이다|였|입니)| ?마감| ?중이| ?우위[다를가였이]|"
    r"세?를 (?:보|기록|나타|이어)|\.|$)"
)
_PREDICATE = re.compile(
    rf"(?: ?원)?(?:으로|로|[을를] 기록(?:하며|해)|,) ?{_ADVERB}"
    rf"(?:(?P<up>(?:{_UP}){_AS_PREDICATE}|올[라랐]|뛰었|늘었|사들)|"
    rf"(?:{_DOWN}){_AS_PREDICATE}|내[려렸]|떨어졌|빠졌|밀렸|줄었)"
)
_STRAIGHT_BEFORE = re.compile(
    rf"(?:(?P<up>{_UP}|오름)|{_DOWN}|낙폭|내림)(?: ?(?:률|율|폭|액|량|세|규모|금액|"
    r"수량))?(?:[은는이가도:]| ?\()? ?(?:약 )?$"
)
_ANY_DOWN = re.compile(rf"{_DOWN}|{_DOWN_VERB}|낙폭|마이너스|이탈|되돌|반납|부진|축소")

_YESTERDAY = re.compile(r"(?:전일|전날|어제|전 ?거래일)(?! ?(?:대비|보다|종가 ?(?:대비|보다)|에 이어))")
_LOOKS_BACK = re.compile(r"전일|전날|어제|앞서|직전|이전|하루 전|거래일|이어|에서|보다|\d일|\d/\d|→")
_COMPARISON = re.compile(r"\)?[을를에]? ?(?:위|아래|보다|대비|웃|밑|상회|하회|이탈|돌파|까지)")

# Within a group, a figure that is labelled as one member cannot be passed off as another.
_RIVALS = [
    [re.compile(member) for member in group]
    for group in (
        ("외인|외국인", "기관", "개인"),
        ("KOSPI|코스피", "KOSDAQ|코스닥", "나스닥|NASDAQ|Nasdaq", "S&P", "VIX", "환율|USD/KRW"),
        ("매출", "영업 ?(?:이익|손실|적자|익)", "순이익|순손실", "거래 ?대금", "시가총액|시총"),
        ("(?:종가|현재가)(?![가로]| 기준)", "손절|SL", "목표|TP"),
        ("거래량", "R:R|손익비"),
        tuple(rf"MA ?{days}(?!\d)|(?<!\d){days}일 ?(?:선|이동 ?평균|이평)" for days in (5, 20, 60, 120)),
        ("PER", "PBR", "PSR"),
        (
            r"당일|오늘|금일|이날|하루|(?<!\d)1일",
            _YESTERDAY.pattern,
            *(
                rf"(?<!\d){days} ?(?:거래)?일(?! ?(?:선|이동|이평|평균|[신최]?[고저][점가]))"
                for days in (5, 20, 60, 120)
            ),
        ),
    )
]


def _way(found: re.Match[str] | None) -> int:
    return 0 if not found else 1 if found["up"] else -1


def direction_after(tail: str) -> int:
    return _way(_STRAIGHT_AFTER.match(tail) or _PREDICATE.match(tail))


def direction_before(lead: str) -> int:
    return _way(_STRAIGHT_BEFORE.search(lead[-16:]))


def speaks_of_a_fall(sentence: str) -> bool:
    return bool(_ANY_DOWN.search(sentence))


def names_the_market(words: str) -> bool:
    return bool(re.search("코스피|코스닥|KOSPI|KOSDAQ|지수|시장|장세|락장", words))


def passes_off_as_today(sentence: str, label: str) -> bool:
    return bool(_YESTERDAY.search(label)) and not _LOOKS_BACK.search(sentence)


def whose_turn(lead: str, turn: int) -> str:
    """Of the rivals listed in "외국인과 기관이 각각", the one that the figure in this place belongs to."""
    for group in _RIVALS:
        listed = sorted((found.start(), found[0]) for member in group if (found := member.search(lead)))
        if len(listed) > 1:
            return listed[turn % len(listed)][1]
    return ""


def mislabels(lead: str, tail: str, label: str) -> bool:
    """Whether the words that lead up to a figure name a rival of what it measures, and never the thing itself."""
    if _COMPARISON.match(tail):
        return False
    for group in _RIVALS:
        own = [member for member in group if member.search(label)]
        unnamed = own and not any(member.search(lead) or member.search(tail) for member in own)
        if unnamed and any(member.search(lead) for member in group):
            return True
    return False
