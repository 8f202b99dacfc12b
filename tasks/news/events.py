"""What a headline says happened to a company, and whether that is good or bad for it."""

import re
from threading import Lock
from typing import Literal, NamedTuple

from cachetools import FIFOCache, cached

from tasks.news.moves import Direction, gives_a_cause, price_move, without_price_moves
from tasks.news.relief import DISTRESS, near, without_false_alarms, without_remedies
from tasks.news.subjects import StorySubject
from tasks.news.weighing import badness, wording_cues

Tone = Literal["good", "bad", "neutral"]
EventKind = Literal[
    "distress",
    "dilution",
    "stake_sale",
    "contract",
    "approval",
    "results",
    "broker_view",
    "legal",
    "labour",
    "accident",
    "deal",
    "shareholder_return",
    "investment",
    "product",
    "price_move",
    "other",
]
_GRAVE = ("distress", "dilution", "contract", "approval")


class StoryEvent(NamedTuple):
    kind: EventKind
    tone: Tone
    move: Direction | None
    """The move of the share's price that it reports, if any."""
    is_unclear: bool = False
    """It only leans bad. Of a much-reported company's many stories some always do, and many of those are not."""

    @property
    def is_grave(self) -> bool:
        """What would be bad news as a filing. Other bad stories are reported, and decide no verdict."""
        return self.tone == "bad" and self.kind in _GRAVE

    @property
    def is_beyond_doubt(self) -> bool:
        """Bad news that no weighing of its words overturns."""
        return self.is_grave or (self.tone == "bad" and self.move == "down")


_FIGURES = (
    "영업이?익|영업익|영업손|순이?익|순손|매출|실적|판매량?|수익성|이익|마진|점유율|수주|생산량?|출하량?|"
    "수출|가동률|이용자|가입자|분기"
)
_FELL = (
    r"↓|▼|감소|급감|하락|줄(어|었|고|은|듯)|뚝(?!딱)|토막|부진|악화|둔화|후퇴|뒷걸음|꺾|주춤|추락|역성장|"
    r"타격|증발|저조|감익|더[디딘뎌]|아쉬[운움]|(?<![\w~])-\d[\d.]*%"
)
_ROSE = r"↑|▲|증가|급증|늘[어었]|성장|개선|최대|최고|흑자|호조|상회|껑충|돌파|\d배"
_PROFIT_ROSE = re.compile(rf"영업이?익(?:(?!{_FELL}|매출|순이?익).){{0,30}}({_ROSE})")
_LOSS = (
    r"적자|(?<![가-힣])적[전지](?![가-힣])|(영업|순) ?손실?(?![가-힣])|영업손실|순손실|어닝 ?쇼크|실적 ?(쇼크|충격)|"
    r"역성장|손상차손|(기대|전망|예상|컨센|눈높이)\w* ?(\d+% )?(하회|밑|못 ?미|미달)"
)
_CALLED_OFF = "해지|취소|파기|무산|철회|중단|결렬|백지화|불발|좌초|반환|스톱|포기"
_SET_BACK = "종료|재검토|실패|탈락|고배|지연|연기|보류|난항|제동|차질|축소|놓[쳐쳤]|표류|삐걱|불투명"
_DEALS = "인수|합병|매각|합작|M&A|MOU|협약|제휴|협력|협업|맞손|손잡|동맹|파트너십|상장 ?추진|IPO|공개매수|경영권"
_CONTRACTS = "수주|계약|공급(?!망)|납품|기술 ?(수출|이전)|시공사|우선협상|우협|낙찰"
_TRIALS = "임상|[123]상|허가|FDA|식약처|EMA|신약"
_BROKERS = r"목표 ?주?가|투자 ?의견|눈높이|BUY|증권사 발표|클릭 ?e종목|Ⓒ ?[\"“].*(전망|기대)|(증권|證|투자) [\"“]"
_SETBACKS = (
    # Worry and blame.
    "논란|의혹|쇼크|악재|리스크|우려|위기|혼선|갈등|충돌|반발|비판|뭇매|원성|내홍|분쟁|구설|공식 ?사과|항의|불매",
    "주주 ?연대|헐값|먹튀|잡음|불신|실망|도마|뿔[났난]|부글|분통|불만|질타|꼼수|민원 ?(급증|폭주|최다|1위)",
    # Figures of speech.
    "비상(경영|걸| 걸|(?![가-힣]))|빨간 ?불|경고[등음]|적신호|먹구름|직격탄|후폭풍|울상|한파|어쩌나|주르륵|털썩",
    "비명|눈물|웃지 ?못|못 ?웃|돌연|기습|없던 ?일|깨[졌진져]|덮[친쳤]|발목(?![용뼈])",
    "흔들|휘청|곤혹|몸살|한숨|시름|고전|외면",
    "소외|압박|불똥|[이삼]중고|굴욕|수렁|늪|암초|역풍|사면초가|글쎄|눈덩이|절벽|참패|쓴맛|찬물|속앓이|골머리|벼랑",
    # Business that shrinks or loses ground.
    "부진|악화|급감|감소|타격|손실|반 ?토막|침체|둔화|차질|무산|불발|좌초|난항|제동|최악|(성장|실적) ?정체",
    "철수|서비스 ?(종료|중단)|휴업|폐쇄|청산|접는다|(?<![가-힣])감산|이탈|추월 ?당|뺏[겼긴]|잃었|내줬|밀[렸린]",
    "관세 ?(폭탄|부과)|재고 ?(쌓|급증)|(대표|사장|CEO)\\W* ?(사임|사퇴|해임)",
    # Money that runs short.
    "부실|(재무|비용|원가|이자|밸류에이션) ?부담|부담 ?(가중|확대|커)|(차입금|부채|빚|미수금)\\w? ?(급증|불어)|미매각",
    "우발 ?채무|자금난|연체 ?발생|기한 ?이익 ?상실|반대 ?매매|계속 ?기업|보고서 ?(제출 ?지연|미제출)|마이너스 ?전환",
    "배당 ?(축소|중단|삭감)",
    # The share's standing.
    rf"거래 ?정지|투자 ?(경고|위험)|공매도{near(14)}(표적|타깃|베팅|급증|몰|폭탄)|(지수|MSCI){near(8)}(편출|제외)",
    rf"(외국인|외인|기관){near(14)}(던졌|투매|팔아치)|"
    rf"시총{near(10)}증발|공모가 ?(밑|하회|아래)|모멘텀 ?(부재|공백)|보수적 ?접근",
)

# The first that matches names the event. Bad news is looked for first.
_BAD: tuple[tuple[EventKind, str], ...] = (
    ("distress", DISTRESS),
    (
        "broker_view",
        rf"(목표 ?주?가|투자 ?의견|눈높이|등급|추정치){near(16)}(↓|하향|낮[춰춘췄아]|"
        rf"내[려린렸]|강등|깎|떨어|중립|부정적|뚝)|매도 ?(의견|리포트|보고서)|여력 ?제한",
    ),
    (
        "dilution",
        r"유상 ?증자|(?<![가-힣])유증|유·무상 ?증자|(?<!무상)(?<!무상 )증자|"
        r"(CB|BW|EB|전환사채|교환사채|신주인수권부사채|신주)\W? ?(발행|찍|결정)|감자 ?(결정|추진|단행)|무상 ?감자",
    ),
    (
        "stake_sale",
        rf"블록딜|오버행|보호 ?예수 ?(해제|풀)|(주주|대표|회장|오너|임원|경영진|창업[자주]){near(22)}(매각|매도|"
        rf"처분|팔았|팔아)|지분{near(10)} 판 |자사주 ?처분|연금{near(14)}지분 ?(축소|줄)|"
        rf"전환 ?청구|(CB|전환사채){near(8)}(상환|물량|풋옵션)",
    ),
    ("approval", rf"({_TRIALS}){near(14)}(실패|중단|철회|거절|불발|반려|취소|보류|미충족|미달)|CRL|보완 ?요구"),
    ("contract", rf"(계약|수주|공급|기술 ?(수출|이전)|권리){near(8)}(해지|취소|파기|반환)"),
    ("results", _LOSS),
    (
        "legal",
        r"담합|과징금|과태료|제재|기소|구속|영장|송치|고발|고소|피소|패소|(?<![가-힣])수사(?!본부)|검찰|경찰|"
        r"특검|징역|벌금|유죄|배상|손배|소송|제소|"
        r"(현장|세무|직권) ?조사|조사 ?(착수|받)|공정위|시정 ?명령|영업 ?정지|징계|기관 ?경고|추징|위반|불법|"
        r"탈세|조작|리베이트|갑질|특허 ?침해|기술 ?(유출|탈취)|가처분|집행 ?유예|은폐|적발|허위|에 소\.\.\.|"
        r"혐의|실형|소환 ?조사|입건|(특별|근로) ?(조사|감독)|검사 ?착수|회계 ?감리|행정 ?처분|경고 ?서한|"
        r"(심판|[12]심)\w* ?(패배|졌)",
    ),
    (
        "labour",
        rf"파업|쟁의|태업|노사{near(10)}(갈등|대립|충돌|평행선|중재|진통|빈손)|(교섭|협상|조정|임단협){near(6)}결렬|"
        rf"노노 ?갈등|희망 ?퇴직|무급 ?휴직|하청 ?노[동조]|구조 ?조정|(?<!금)감원|정리 ?해고|인력 ?감축|"
        rf"노조{near(16)}(반발|투쟁|집회|압박|위협|농성|규탄|최후 ?통첩)",
    ),
    (
        "accident",
        rf"(?<![가-힣])화재|폭발 ?사고|(?<![가-힣])사고(?![가-힣 ]*팔)|사망|숨[져진졌]|중대 ?재해|붕괴|누출|리콜|"
        rf"결함|해킹|정보{near(4)}유출|먹통|(전산|접속|서비스) ?(장애|오류)|피격|"
        rf"(생산|가동|조업|운항|판매|공사|건설|작업){near(5)}(중단|중지|차질)|셧다운|블랙아웃|회수 ?(조치|명령)|"
        r"(공장|현장|센터)\w* (불|폭발)(?![가-힣]{2})|\d명 ?(부상|중상)|(근로|노동|작업)자 ?(추락|끼임)|랜섬웨어|"
        r"이물질|(앱|MTS|HTS|시스템) (또 )?(오류|장애)",
    ),
    ("deal", rf"({_DEALS}|상장|분할|투자){near(10)}({_CALLED_OFF}|{_SET_BACK})"),
    ("other", rf"({_CONTRACTS}|입찰|선정|출시|사업|{_TRIALS}){near(8)}({_CALLED_OFF}|{_SET_BACK})"),
    ("results", rf"({_FIGURES}).{{0,32}}?({_FELL})"),
    ("other", "|".join(_SETBACKS)),
)
_GOOD: dict[EventKind, str] = {
    "broker_view": (
        rf"(목표 ?주?가|투자 ?의견|눈높이|신용 ?등급){near(20)}(↑|상향|올[려린렸]|높[여인였]|오른)|BUY|"
        rf"매수 ?의견"
    ),
    "results": (
        rf"(영업이?익|순이?익|매출|실적|수익성).{{0,32}}?({_ROSE})|흑자|호실적|깜짝 ?실적|서프라이즈|"
        rf"(최대|최고|역대급) ?(실적|매출|영업)|(적자|손실){near(14)}(축소|줄)"
    ),
    "approval": rf"({_TRIALS}){near(12)}(승인|획득|성공|충족|통과|입증|받)|(품목|제조|판매) ?허가(?! ?신청)",
    "contract": (
        r"수주(?! ?지원)|(공급|납품|수출|판매|총판|라이선스|장기)\w? ?계약|계약 ?(체결|따)|기술 ?(수출|이전)|우선협상|"
        r"우협|낙찰|시공사 ?선정|(?<![가-힣])(공급|납품)(?!망|사(?!.{0,4}선정)| ?(위기|부족|과잉))"
    ),
    "shareholder_return": (
        rf"(자사주|자기 ?주식){near(20)}(매입|매수|취득|사들|산다|샀)|소각|배당|무상 ?증자|주주 ?환원|장내 ?매수"
    ),
    "legal": "승소|무혐의|무죄|(제재|과징금|정지) ?취소",
    "labour": "타결|(잠정|극적) ?합의(?! ?가능)|파업 ?(철회|유보)",
    "deal": "인수|합병|합작|공개 ?매수|MOU|맞손|손잡|투자 ?유치",
    "investment": rf"증설|준공|착공|(공장|법인){near(4)}(설립|신설|건설|세운)|[억조]원?{near(8)}투자",
    "product": r"양산|상용화|개발 ?(성공|완료)|세계 ?최초|특허 ?(취득|등록|획득)|국책 ?과제|과제\w? ?선정|신약|흥행",
}
_NEUTRAL: dict[EventKind, str] = {
    "labour": "노조|노사|임단협|성과급",
    "broker_view": _BROKERS,
    "results": "영업이?익|순이?익|실적|분기 ?매출",
    "deal": _DEALS,
    "product": "임상|출시|공개|개발|선보|선봬|신제품|신작",
}
_BAD_RULES = [(kind, re.compile(pattern)) for kind, pattern in _BAD]
_OTHER_RULES: list[tuple[EventKind, Tone, re.Pattern[str]]] = [
    *((kind, "good", re.compile(pattern)) for kind, pattern in _GOOD.items()),
    *((kind, "neutral", re.compile(pattern)) for kind, pattern in _NEUTRAL.items()),
]
_HAS_REMEDIES = ("distress", "legal", "accident", "other")
_IS_LOSS = re.compile(_LOSS)
_TURNS_OUT_WELL = re.compile(
    r"캠페인|기부(?!터)|봉사|공동 ?선언|(항소심|소송)\w* 승소|"
    r"(목표 ?주?가\W*(\d+% ?)?(↑|상향)|승소( 확정)?|타결|잠정 ?합의|흑자 ?전환( 성공)?|[최역]대급? ?실적|호실적|"
    r"매수 ?기회|영업이?익 ?\d+배)(\W|\(종합\)|-\w+)*$"
)
# Comment on a share issue runs for months. Only its announcement is the event.
_ANNOUNCED = re.compile(
    r"(\d[천백]?[억조만]|달러).{0,24}(증자|유증|발행|사채 ?결정)|"
    r"(증자|유증|감자|발행)\W?( ?(결정|추진|단행|실시|소식|공시|발표)|…|$)|배정"
)
_ANOTHERS_ISSUE = re.compile(r"(Ⓞ|그룹|법인에|자회사에)[^Ⓒ…]{0,12}(증자|유증|발행)")
_UNSURE = re.compile(
    r"\?|사실 ?무근|부인|일축|사실 ?아[니냐닌]|검토한 ?바|(증자|유증|해지|폐지|상폐)설|"
    r"(해지|폐지|상폐|관리종목) ?(우려|리스크) ?(해소|벗)"
)
_SOLD_TO_IT = re.compile("Ⓒ(에|에게|에서|서|로부터|으로부터) ")
_ON_LABOUR = re.compile(f"{_NEUTRAL['labour']}|파업|노·?노 |임금 ?협|합의안|노란봉투|긴급 ?조정")
_HOPED_FOR = re.compile("기대감?에|수혜|테마|관련주")


def _is_announced(text: str) -> bool:
    return bool(_ANNOUNCED.search(text)) and not _ANOTHERS_ISSUE.search(text)


def _bad_kind(said: str) -> EventKind | None:
    text = without_false_alarms(said)
    own = without_remedies(text)
    kind = next((kind for kind, rule in _BAD_RULES if rule.search(own if kind in _HAS_REMEDIES else text)), None)
    if kind in ("results", "other") and _PROFIT_ROSE.search(text) and not _IS_LOSS.search(text):
        return None
    if kind in _GRAVE and (_UNSURE.search(said) or (kind == "dilution" and not _is_announced(text))):
        return "other"
    return None if kind in ("results", "other", "legal", "labour") and _TURNS_OUT_WELL.search(said) else kind


def by_rules(subject: StorySubject) -> StoryEvent:
    move = price_move(subject.said)
    said = without_price_moves(subject.said) if move else subject.said
    if bad := _bad_kind(said):
        if move == "up" and bad in ("other", "labour", "accident", "legal") and gives_a_cause(subject.said):
            # A war or a rival's fire lifted it.
            return StoryEvent("price_move", "neutral", move)
        # Another's loss is not this company's, but another's suit against it is.
        is_anothers = subject.is_counterparty and bad != "legal"
        return StoryEvent("other", "neutral", None) if is_anothers else StoryEvent(bad, "bad", move)
    kind, tone = next(((kind, tone) for kind, tone, rule in _OTHER_RULES if rule.search(said)), ("other", "neutral"))
    if subject.is_counterparty and kind == "contract" and _SOLD_TO_IT.search(said):
        kind, tone = "other", "neutral"
    if move and (kind == "other" or (kind != "broker_view" and _HOPED_FOR.search(said))):
        return StoryEvent("price_move", "bad" if move == "down" else "neutral", move)
    if move == "down":
        # The price fell on it, or in spite of it.
        return StoryEvent(kind if kind in ("results", "deal") else "other", "bad", move)
    return StoryEvent(kind, tone, move)


def topic_of(subject: StorySubject, event: StoryEvent) -> EventKind:
    """A dispute over pay is one matter, whether a headline dwells on its suits, its costs or its talks."""
    return "labour" if not event.is_grave and _ON_LABOUR.search(subject.said) else event.kind


def cues(subject: StorySubject, ruled: StoryEvent) -> set[str]:
    """All that is weighed: its wording, and what the rules made of it."""
    findings = (ruled.tone, f"{ruled.tone} {ruled.kind}", f"move {ruled.move}")
    # The words of a dispute that was settled or won, and of another's trouble, would only mislead.
    misleads = subject.is_counterparty or (ruled.tone == "good" and ruled.kind in ("labour", "legal"))
    return wording_cues("" if misleads else without_false_alarms(subject.said)) | {f"={each}" for each in findings}


_PLAIN, _PLAIN_IF_NAMED = 3, 1
"""The badness at which a story is plainly bad, and the same where a rule names its trouble."""
READ: FIFOCache[tuple[str, bool], StoryEvent] = FIFOCache(20_000)
READ_LOCK = Lock()


@cached(READ, key=lambda subject: (subject.said, subject.is_counterparty), lock=READ_LOCK)
def read_event(subject: StorySubject) -> StoryEvent:
    """Rules alone say what is grave, since that lowers a verdict. Other bad news has too many wordings for rules."""
    ruled = by_rules(subject)
    if ruled.is_beyond_doubt:
        return ruled
    weight, is_ruled_bad = badness(cues(subject, ruled)), ruled.tone == "bad"
    if weight <= 0 and not is_ruled_bad:
        return ruled
    is_unclear = 0 < weight < (_PLAIN_IF_NAMED if is_ruled_bad and ruled.kind != "other" else _PLAIN)
    kind = "other" if ruled.kind in _GRAVE else ruled.kind
    return StoryEvent(kind, "bad" if weight > 0 else "neutral", ruled.move, is_unclear)
