"""Which of the companies that a headline names it is about, and what it says of each."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from tasks.news.names import CompanyNames, Mention
from tasks.news.wraps import is_on_the_index

ITSELF, ANOTHER = "Ⓒ", "Ⓞ"
"""They stand for companies' names, so that 삼성화재 is no fire."""
CLAUSE_BREAK = re.compile(r"…+|⋯|‥|\.{2,}|·{2,}")

# Names that are also everyday words, or that stand for a whole group. They count only as a headline's subject.
_EVERYDAY_WORDS = """
대상 전방 태양 나노 남성 노을 동양 동서 동방 레이 선진 성우 신흥 우성 진영 진도 한창 채비 배럴 레몬 핑거 상보
보령 서산 서남 코디 신원 대원 대현 대덕 대모 무학 국전 경농 세방 서한 오공 원림 캐리 포톤 화신 흥국 카스 러셀
알트 트윔 피노 우진 유신 율촌 테스 디바이스 오로라 아세아 미래산업 우리로 이지스 모비스 스피어 나우 케이프 시너지
유니온 유니크 에이스 NEW NICE CS SG TP EG KD E1 3S 에이전트AI
"""
_GROUPS_AND_PRESS = "NC SBS YTN SK LG GS CJ LS DB DL 한화 두산 효성 코오롱 한진 HD현대"
# The press means the group, or its main company, which is listed under a longer name.
_GROUPS_ONLY = ("원익", "태광")
# Companies that are seldom a word, and the titles in which they are.
_OTHER_SENSE = {
    "카카오": "카카오 ?(가격|원두|열매|매스|버터)|초콜릿",
    "기아": "기아 ?(대책|퇴치|난민|문제|아동|체험)|빈곤|기아·(동물|질병)|타이거즈",
    "오리온": "아르테미스|우주선|캡슐|NASA",
    "신세계": r"['’\w] 신세계($|\.\.|…| ?(열|연다|펼))",
    "하이브": "['‘]하이브['’]",
}
_WHAT_IT_IS = re.compile(r"(기업|업체|사업자|전문|새내기|1위|강자|제조사|개발사) ['‘]?$")
_ONCE_OR_LIKE_IT = re.compile(r"(제2의|(?<![가-힣])전|前) $")
_EVERYDAY = frozenset(_EVERYDAY_WORDS.split())
_AMBIGUOUS = _EVERYDAY | frozenset(_GROUPS_AND_PRESS.split())
_ROUNDUP = re.compile(
    r"^\[[^\]]*\][^…]*[,·][^…]* 등$|(?<!최)상위 ?(종목|\d+(?![\d%]))|주요 ?뉴스|"
    r"(코스피|코스닥)(에서| 마감| 출발| 개장).* ?등|(?i:vs).*(?i:vs)|^\[(?!특징주).*\].* vs |"
    r"\d연[승패]|초고수|공략법|종목은\?|담아라|골든크로스|\[(인사|부고|표|게시판)\]"
    r"|(주요|오늘의) ?(공시|일정)|추천주\]|순매[수도] ?상위|(담은|담는|레버리지|단일 ?종목|혼합|\d배)['’]? ?ETF|"
    r"TIGER|KODEX|RISE|집값|브리프\]"
)
_LISTING = re.compile("상장|IPO|청약|노크|이전|입성|편입|편출|대장주|시총 ?1위")
_COLUMN = re.compile(r"\[코스[피닥] (유망주|기업|CEO|人|현미경|리포트)[^\]]*\]")
_TAG = re.compile(r"\[[^\]]*\]")
_CLAUSE_HEAD = re.compile(r"(^|[\]…⋯‥?!\"”'’,]|\.\.|··)[\s'‘\"“]*$")
_JOINED = re.compile(r" ?[·ㆍ∙・&/-] ?")
_LIST = re.compile(r"[^\s…·ㆍ]+([·ㆍ][^\s…·ㆍ]+){2,}")
_LIST_THEN_COMMA = re.compile(r"([·ㆍ∙・-][^\s,…]+)*['’]?(\(\w+\))? ?,")
_SPEAKS = re.compile(r"[, ]*[\"“＂]")
_ITS_HEAD_ACTS = re.compile(r" (대표|부?회장|사장)(,| [\"“])")
_OTHER_SUBJECT = re.compile(r"^(?:\[[^\]]*\]|\s)*([^,…\"“]{2,14}), ")
_DEALS_WITH_IT = re.compile(r"[와과] [^,…]{0,14}[둔은한는던인] \w+, ")
_AUTHORITY = re.compile(
    r"(위|법원|검찰|경찰|금감원|거래소|당국|정부|[가-힣]부|청|처|대법|특검|노조|주주|연금|FDA|특징주|신평|"
    r"기평|무디스|S&P|피치|증권|證|외국인|외인)$"
)
_ONLY_COMPARED = re.compile(
    r"['’]? ?(제치|제쳤|제친|이어|넘어|넘었|출신|대신|빼면|빼고|말고|따라|업고|팔고|생각|협력사|납품|공급사|"
    r"손자|맏사위|아닌|광고주|학습|평점|(지분 ?)?가치|다음은|블로그|스티커|브랜드스토어|"
    r"(시총 |도 )?제[쳤친치]|등 (기업 ?)?\d+(곳|개)|페이 지급)"
)
# `A 자회사 B` and `A가 찍은 B` are about B.
_DESCRIBES_THE_NEXT = re.compile(r"[이가]?['’]? ?(자회사|계열사|[수관][혜련]주|뚫은|잡은|찍은|추월한|꺾은|품은) ['‘]?")
_COMPARING = ("보다", "처럼")
_OBLIQUE = ("에", "에게", "에서", "서", "로", "으로", "로부터", "으로부터", "와", "과", "와의", "과의", "發", "行")
_TOPIC = ("은", "는", "도", "이", "가")
_RESEARCH = re.compile(r"목표 ?주?가|투자의견|BUY|매수 ?(의견|유지|추천)|비중 ?확대")
_MARKET_VIEW = re.compile("(코스피|증시|업종|지수).*(전망|간다|목표|상단|밴드)")
_SIGNED = re.compile(r"- ?\w+(, ?\w+)?\W*$")
_FUNDS_ANOTHER = re.compile(
    r"^, (\S+ )?\S+에 [\d,.조억천백만원 ]+(규모 )?(유상증자|유증)|"
    r"(자회사|계열사|(?<!공시)법인) \S* ?(유상증자|유증)"
)
_SPORT = re.compile(
    "(?<!근로)(?<!특별)감독(?!원|당국)|선수(?![금가-힣])|농구|배구|야구(?!장)|KBO|구단|연패|챔프|팬들|KL?PGA|LCK"
)
_MATCH_REPORT = re.compile(
    r"꺾고.*(선두|우승)|호투|홈런|역전승|\d+-\d+ ?(완?승|완?패|제압)|PO ?진출|톱타자|선발 ?투수|\d점 (폭격|폭발)|"
    r"베스트5|(?<![A-Z])FA (재?계약|베테랑|영입)|플레이오프|(챔프|챔피언) ?(결정|\d차)전"
)
_REPORTS = (
    r" ?(\d분기|\dQ|주가|장중|상한가|급등|급락|영업이?익|목표 ?주?가|자사주|[인물]적 ?분할|[\d.]+%|-.* 테마 |"
    r", (상장|IPO|공모))"
)
_STOCK_NOTE = re.compile(r"특징주\]|종목Pick|주목주\]")
_INDEX_ACTS = re.compile(r"(코스피|코스닥|증시)(,|[는도가] | 장중| ?\d| 지수)")
_OWN_FIGURE = re.compile(r"\W*(\d분기 )?(영업이?익|순이?익|[\d.]+% ?급[등락])")
_IS_BOUGHT = re.compile(r"['’]? (\S+ )?(인수|공개 ?매수|흡수 ?합병|최대 ?주주|경영권)")
_MOVES = re.compile(r" (주가 )?([\d.]+%|['‘]?(상한가|급등|급락|강세|약세|上))")
_ENDS_A_CAUSE = re.compile(r"(에|까지|[”\"])[ …]|['’] |[뛰르]자 |누린|담은")
_OWN_AFFAIRS = re.compile("취득|처분|출자|순이?익|영업이?익|자사주|배당|고객|출시|돌파|계좌 ?(개설|이벤트)")


class StorySubject(NamedTuple):
    code: str
    said: str
    """The headline's clauses about it, with ITSELF or ANOTHER for each name."""
    is_counterparty: bool
    """Another company acts: its share issue or its loss is not this one's."""


def _issues_the_report(each: Mention, title: str, named: list[Mention]) -> bool:
    before, after = title[: each.start].rstrip(), title[each.end :]
    signs = before.endswith(("-", "–", "|")) and bool(re.fullmatch(r"(, ?\w+)?\W*", after))
    if not (each.name.endswith("증권") or title.endswith(("증권", "證"), 0, each.end)):
        return signs and each.name in _AMBIGUOUS
    if signs or re.match(r" ?(연구원|애널리스트|리서치|센터장|리포트|보고서)", after):
        return True
    names_another = any(other.code != each.code for other in named)
    if _SPEAKS.match(after):
        return names_another or not _OWN_AFFAIRS.search(after)
    if before.endswith(('"', "“")) or _SIGNED.search(after):
        return False
    return bool(_MARKET_VIEW.search(after) or (names_another and _RESEARCH.search(title)))


def _heads_a_clause(each: Mention, title: str) -> bool:
    return bool(_CLAUSE_HEAD.search(title, 0, each.start))


def _is_subject(each: Mention, title: str) -> bool:
    """By its grammar: `A, ...`, `A·B, ...` or `A "..."`."""
    return not each.particle and bool(
        _LIST_THEN_COMMA.match(title, each.end) or (_heads_a_clause(each, title) and _SPEAKS.match(title, each.end))
    )


def _is_meant(each: Mention, title: str) -> bool:
    before, name, after = title[: each.start], title[each.start : each.end], title[each.end :]
    is_a_firm = "㈜" in (each.particle, before[-1:]) or bool(re.match(_REPORTS, after))
    if name in _GROUPS_ONLY:
        return is_a_firm
    if name in _AMBIGUOUS:
        is_introduced = _heads_a_clause(each, title) or bool(_WHAT_IT_IS.search(before))
        return is_a_firm or (is_introduced and _is_subject(each, title))
    if _ONCE_OR_LIKE_IT.search(before) or (name in _OTHER_SENSE and re.search(_OTHER_SENSE[name], title)):
        return False
    cut_short = after == "..." and each.end - each.start <= 3
    return not (cut_short or each.particle in _COMPARING or _ONLY_COMPARED.match(after))


def _with_those_joined(first: Mention, named: list[Mention], title: str) -> list[Mention]:
    joined = [first]
    for each in named:
        if each.start > joined[-1].end and _JOINED.fullmatch(title, joined[-1].end, each.start):
            joined.append(each)
    return joined


def _is_a_wrap(first: Mention, title: str) -> bool:
    """A note on a stock may mention the index too, and so may a story that opens with the stock."""
    if not is_on_the_index(_COLUMN.sub("", title)) or _LISTING.search(title) or _STOCK_NOTE.search(title):
        return False
    return bool(_TAG.sub("", title[: first.start]).strip() or _INDEX_ACTS.search(title) or "빼면" in title)


def _is_in_passing(meant: list[Mention], title: str) -> bool:
    """In a story about the index or a ball game, or as one of a list of examples."""
    if _OWN_FIGURE.match(title, meant[0].end) and len(meant) == 1:
        return False
    if (_SPORT.search(title) and meant[0].start) or _is_a_wrap(meant[0], title):
        return True
    lists = [each.span() for each in _LIST.finditer(title) if not _heads_the_title(title, each.start())]
    return all(any(start <= each.start < end for start, end in lists) for each in meant)


def _heads_the_title(title: str, start: int) -> bool:
    actor = _OTHER_SUBJECT.match(title)
    return not _TAG.sub("", title[:start]).strip() or bool(actor and _AUTHORITY.search(actor[1]))


def _after_the_cause(named: list[Mention], title: str) -> Mention:
    """`A 호황에…B 영업익 급증` is about B."""
    first = named[0]
    if len(named) > 1 and _DESCRIBES_THE_NEXT.fullmatch(title, first.end, named[1].start):
        return named[1]
    others = (each for each in named if each.code != first.code and _ENDS_A_CAUSE.search(title, first.end, each.start))
    acts = first.particle in _TOPIC or _SPEAKS.match(title, first.end) or _ITS_HEAD_ACTS.match(title, first.end)
    return first if acts else next(others, first)


def _masked(title: str, named: list[Mention], codes: Collection[str], start: int, end: int) -> str:
    text = ""
    for each in named:
        if start <= each.start < end:
            text, start = text + title[start : each.start] + (ITSELF if each.code in codes else ANOTHER), each.end
    return text + title[start:end]


def subjects(title: str, companies: CompanyNames) -> list[StorySubject]:
    """The main one first. A story about the market, which only lists stocks, has none."""
    return _subjects(title, companies.mentions(title))


@lru_cache(maxsize=50_000)
def _subjects(title: str, mentions: tuple[Mention, ...]) -> list[StorySubject]:
    named = [each for each in mentions if each.name not in _EVERYDAY or _is_meant(each, title)]
    if not named or _ROUNDUP.search(title) or _MATCH_REPORT.search(title):
        return []
    meant = [each for each in named if _is_meant(each, title) and not _issues_the_report(each, title, named)]
    direct = [each for each in meant if each.particle not in _OBLIQUE]
    leading = [each for each in direct if _is_subject(each, title)]
    if not meant or (not leading and _is_in_passing(meant, title)):
        return []
    first = leading[0] if leading else _after_the_cause(direct or meant, title)
    group = _with_those_joined(first, meant, title)
    # `A, 영업익 감소…B는 증가` says one thing of each.
    later = [each for each in direct if each.start > group[-1].end and each.code not in {one.code for one in group}]
    second = next(
        (
            each
            for each in later
            if CLAUSE_BREAK.search(title, group[-1].end, each.start)
            and _heads_a_clause(each, title)
            and (each.particle in _TOPIC or _is_subject(each, title) or _MOVES.match(title, each.end))
        ),
        None,
    )
    actor = _OTHER_SUBJECT.match(title)
    another_acts = bool(actor and actor.end() <= first.start and not _AUTHORITY.search(actor[1]))
    funds_another = bool(_FUNDS_ANOTHER.search(title[first.end :]))
    describes_another = not leading and bool(_DEALS_WITH_IT.match(title, first.end))
    is_counterparty = (funds_another or describes_another) or (
        another_acts and not leading and (first.particle in _OBLIQUE or title.startswith((" 대상"), first.end))
    )
    split = second.start if second else len(title)
    codes = [each.code for each in group]
    found = {code: StorySubject(code, _masked(title, named, codes, 0, split), is_counterparty) for code in codes}
    if second:
        found[second.code] = StorySubject(second.code, _masked(title, named, [second.code], split, len(title)), False)
    for each in later:
        if _IS_BOUGHT.match(title, each.end):
            found.setdefault(
                each.code, StorySubject(each.code, _masked(title, named, [each.code], 0, len(title)), False)
            )
    return list(found.values())
