"""Stories on the index: which way they say that it went, and what they put that down to."""

import re

from tasks.news.moves import Direction, gives_a_cause

_INDEX = re.compile(
    r"코스피|코스닥|KOSPI|[\d천만칠팔구]피(?![가-힣])|(국내|한국|韓|K)-? ?증시|"
    r"(?<![가-힣美日中] )(?<![가-힣美日中])증시|\[(마감 ?)?시황"
)
_NO_ACCOUNT_OF_THE_DAY = re.compile(
    r"상위 ?(종목|\d)|\[표\]|(뉴욕|유럽|일본|중국|미국|아시아|[美日中亞]) ?증시(?!.*코스피)|"
    r"전망|간다|될까|갈까|목표|시총[^…]*(추월|제[치쳤]|\d위)|"
    r"특징주|코스피 ?200(?!\d)|^(?:(?!코스피|KOSPI|\w피).)*코스닥(?!\W{1,2}코스피)"
)
_WENT = re.compile(
    r"(?P<up>상승(?!분| ?압박| ?폭 ?반납)|급등|폭등|강세|반등|최고치|사상 ?최고|신기록|신고가|돌파|회복|탈환|안착|랠리|"
    r"↑|올라|오른|뚫)|"
    r"(?P<down>하락|급락|폭락|약세|와르르|붕괴|내[줘준줬]|밀[려린렸]|미끄러|후퇴|털썩|↓|뚝|무너|조정|반락|"
    r"숨 ?고르기|매도 사이드카|검은 .요일|반납)"
)
_NOT_THE_INDEX = re.compile(
    r"(금리|유가|환율|물가|달러|코스닥은)((?!(우려|부담|충격|쇼크|공포|기대감?|불안|여파)에)[^…,]){0,8}?"
    r"(상승|급등|폭등|강세|하락|급락|약세|돌파|↑|↓)"
)
_FOREIGNERS = r"(외국인|외인)[^…]{0,14}?"
_TRADES = {
    "차익실현": "차익 ?(실현|매물)",
    "외국인 매도": rf"{_FOREIGNERS}(매도|팔자|탈출|이탈|투매|던[졌진져]|팔[았아])",
    "외국인 매수": rf"{_FOREIGNERS}(매수|사자|귀환|쌍끌이|담[았아])",
    "기관 매도": r"기관[^…]{0,8}?(매도|팔자)",
    "기관 매수": r"기관[^…]{0,8}?(매수|사자)",
    "사이드카": "(?<!매수 )사이드카",
    "서킷브레이커": "서킷 ?브레이커",
}
_TOPICS = {
    "금리": "금리|국채|연준|FOMC|금통위",
    "환율": "환율|원화 ?[약강]세",
    "유가": "유가(?!증권)",
    "물가": "물가|CPI|인플레",
    "관세": "관세|무역 ?(전쟁|분쟁|협상)",
    "국제 정세": "전쟁|중동|이란|휴전|종전|호르무즈|정상 ?회담|지정학|북한",
    "미국 증시": "(뉴욕|미국?|美) ?(증시|기술주|반도체)|나스닥|엔비디아",
    "반도체": "반도체|삼전닉스",
    "실적": "실적",
    "정책": "정책|세제|과세|상법|배당금|규제|계엄|탄핵",
}
_DRIVER_RULES = {name: re.compile(pattern) for name, pattern in (_TRADES | _TOPICS).items()}
_AS_A_REASON = re.compile("우려|부담|충격|쇼크|공포|호재|악재|업고|이끌|이끈|견인|주도|끌어|덮|발목|불똥|한파")
_ONLY_WHEN = dict.fromkeys(("차익실현", "외국인 매도", "기관 매도", "사이드카", "서킷브레이커"), "down")
_ONLY_WHEN |= dict.fromkeys(("외국인 매수", "기관 매수"), "up")
_IN_SPITE_OF = re.compile("[^…,]*(에도|딛고|이겼|이긴|보다 강|[세압]력? ?뚫고|불구하고|(이후|이래) ?(최[고저대]|처음))")


def is_on_the_index(text: str) -> bool:
    return bool(_INDEX.search(text))


def index_went(text: str) -> Direction | None:
    """The last way that it tells: `8천피 돌파 후 급락` is a fall. None for a forecast, a list or another market."""
    if not is_on_the_index(text) or _NO_ACCOUNT_OF_THE_DAY.search(text):
        return None
    moves = list(_WENT.finditer(_NOT_THE_INDEX.sub(" ", text)))
    return None if not moves else "up" if moves[-1]["up"] else "down"


def _is_a_reason(clause: str) -> bool:
    """An account also tells what else happened: `…환율은 급등` did not lift the index."""
    return gives_a_cause(clause) or bool(_AS_A_REASON.search(clause))


def drivers(text: str, went: Direction) -> list[str]:
    """Foreigners' selling is no reason for a rise, nor is what the index moved in spite of, or set a record since."""
    text = _IN_SPITE_OF.sub(" ", text)
    return [
        name
        for name, rule in _DRIVER_RULES.items()
        if _ONLY_WHEN.get(name, went) == went and (found := rule.search(text))
        if name in _TRADES or _is_a_reason(text[found.start() :].split("…")[0])
    ]
