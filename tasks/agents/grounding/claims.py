"""Claims that are not figures: links, dates, quotations, filings and verdicts."""

import re
from collections.abc import Iterator

from tasks.agents.grounding.passage import CITED, Known, Passage, squashed
from tasks.agents.grounding.subjects import speaking_of

_DATE = re.compile(
    r"(?<![\d.])(?:(?P<year>20\d\d)(?:[-./]|년 ?)|(?=\d\d?(?:월|/)))(?P<month>1[0-2]|0?[1-9])(?:[-./]|월 ?)"
    r"(?P<day>3[01]|[12]\d|0?[1-9])(?![\d%]|\.\d)(?:일|(?<![월 ]\d)(?<![월 ]\d\d))"
)
_LINK = re.compile(r"://|www\.|\]\(|[a-z\d]\.(?:com|net|org|io|kr|me|ly|xyz)(?![a-z])", re.I)
_QUOTE = re.compile(
    r'「[^「」]{1,300}」|『[^『』]{1,300}』|“[^“”]{1,300}”|‘[^‘’]{1,300}’|"[^"]{1,300}"|\'[^\']{1,300}\''
)
_SOURCED = re.compile(r"기사|보도|뉴스|헤드라인|공시|제목|소식|밝혔|발표|리포트|전했")
_SHORTEST_HEADLINE = 7
_UNASSERTED = re.compile(
    r"없|않|못[했한하]|아니|아닌|미확인|부재|여부|필요|가능성|경우|[다되하오으]면|"
    r"전까지|때까지|[해돼어와]야|우려|기대|위험|리스크|대기"
)
_CLAUSE_END = re.compile(r"[.,;\n]|[고며데] |지만|으나|$")
_FILED = re.compile(
    r"공시(?:했|하[였며고]|한 |됐|되었|된 |에 따르면|에서|로 |[가는] |[를가도] ?(?:통해|"
    r"냈|내|발표|나[왔오와온]|확인[됐된]|있었))"
)
# The first kind is news whenever it is named. The second also has an everyday sense, so it needs a verb.
# The third is whatever a company is said to have decided, signed or announced.
_EVENT = re.compile(
    r"(유상 ?증자|무상 ?증자|자사주|전환 ?사채|(?:공급|협력|납품) ?계약|합병|(?:물적|인적|액면) ?분할|"
    r"기술 ?(?:수출|이전)|FDA|횡령|배임|공개 ?매수|MOU|업무 ?협약|상장 ?폐지|관리 ?종목|블록딜|압수 ?수색|리콜|"
    r"수주(?=[가를로와] ))|"
    r"(수주|계약(?=[을이] [체맺성])|상장(?=[을이] )|인수|분할(?! ?매[수도])|임상|특허|배당|감자|"
    r"최대 ?주주|소송|허가|양산|증설|출시|제휴|투자 ?유치|"
    r"지분|감사 ?의견|거래 ?정지|파업|합작|착공|선정(?=[됐되]))"
    r"[^.,\n]{0,12}?(?:했|됐|체결|결정|발표|공시|승인|성공|소식|따냈|받았|맺|확정|개시|돌입|추진|밝혔)|"
    r"(?<![가-힣])(?!실적|[가-힣]{0,2}이익|매출|결과|[흑적]자|방향|등급|판정|주가|흐름)([가-힣]{2,6})"
    r"(?:[을를] (?:체결|결의|결정|공시|발표|승인|확정)(?:했|하[였며고])|하기로 (?:했|합의))"
)
_SAME_EVENT = {"수주": "공급|납품", "공급계약": "공급|수주", "자사주": "자기주식", "전환사채": "cb", "유상증자": "유증"}
_VERDICT = re.compile(
    r"(?<![A-Za-z_])(?P<word>GO|WAIT|PASS|Go|Wait|Pass)(?![A-Za-z_])|"
    r"(?P<GO>(?:매수|진입|편입|비중 ?확대)[를을]? ?(?:적극 |강력히? )?(?:추천|권[고유장한합]|"
    r"의견|하라|하세요|하십시오|해야 [한할합]|적기|(?:타이밍|기회|시점)이?다|할 만하)|"
    r"(?:강력|적극|즉시) ?매수(?![세에했하가])|사야 [한할합]|사세요|(?:투자 ?의견|"
    r"판정)[은는:]? ?(?:매수|진입)|(?:매수|진입) 판정|(?<![A-Za-z])BUY)|"
    r"(?P<PASS>(?:매도|비중 ?축소)[를을]? ?(?:적극 |강력히? )?(?:추천|권[고유장한합]|"
    r"의견|하라|하세요|하십시오|해야 [한할합])|"
    r"팔아야 [한할합]|(?:투자 ?의견|판정)[은는:]? ?(?:매도|패스|제외)|(?:매도|패스|제외|탈락) 판정|(?<![A-Za-z])SELL)|"
    r"(?P<WAIT>판정[은는:]? ?(?:관망|대기)|(?:관망|대기) 판정)"
)
_OF_ANY_STOCK = re.compile(r"나머지|(?:GO|WAIT|PASS) (?:종목|목록)[은이]")
_NOT_A_VERDICT = re.compile(
    r"[^.,\ue011]{0,12}?(?:아니|아닌|않|(?<!손색이 )(?<!손색)없|못|[될설갈를] 수|어렵|어려|불가|미달|"
    r"미충족|막[혔았힌는]|"
    r"이르다|하려면|되려면|(?:조건|요건|기준)(?![^.,]{0,8}(?:충족했|충족한다|채웠|만족했))|전환|승격|가능성|대신|보다)"
)


def links(passage: Passage) -> Iterator[str]:
    if _LINK.search(passage.text):
        yield "link: prose may hold no link"


def unknown_dates(passage: Passage, known: Known) -> Iterator[str]:
    for found in _DATE.finditer(passage.text):
        held = {(day.year, day.month, day.day) for day in known.days}
        held |= {(int(each["year"] or 0), int(each["month"]), int(each["day"])) for each in _DATE.finditer(known.text)}
        year, month, day = int(found["year"] or 0), int(found["month"]), int(found["day"])
        passage.blank(*found.span())
        if not any((month, day) == each[1:] and (not year or each[0] in (0, year)) for each in held):
            yield f"date: {found[0]} is not a date that was given"


def invented_quotes(passage: Passage, known: Known) -> Iterator[str]:
    """Also blanks each true quotation, whose figures and names are its source's."""
    for found in _QUOTE.finditer(passage.text):
        parts = [squashed(part) for part in found[0].split("...")]
        if CITED in found[0] or sum(map(len, parts)) < _SHORTEST_HEADLINE:
            continue
        is_given = all(part in known.letters for part in parts)
        if is_given and all(number in known.text for number in re.findall(r"\d+(?:[.,]\d+)*", found[0])):
            passage.blank(*found.span())
        elif found[0][0] in "「『" or _SOURCED.search(passage.text, max(0, found.start() - 12), found.end() + 12):
            yield f"quote: {found[0][:60]} is not among the items given; cite an item by its id"


def _is_asserted(passage: Passage, found: re.Match[str]) -> bool:
    clause_end = _CLAUSE_END.search(passage.text, found.end())
    return not _UNASSERTED.search(passage.text, found.start(), clause_end.end() if clause_end else found.end())


def invented_events(passage: Passage, known: Known) -> Iterator[str]:
    def given(found: re.Match[str]) -> str:
        subjects = speaking_of(passage, known, *found.span())
        items = (f"{item.kind} {item.text}" for item in known.sheet.items.values() if item.subject in subjects)
        lines = (line for subject in subjects for line in known.words.get(subject, ()) if not _UNASSERTED.search(line))
        return squashed(" ".join([*items, *lines]))

    for found in _FILED.finditer(passage.text):
        # A statement's figures come from a filing, though the sheet lists none.
        filings = "공시|영업이익" if re.search("실적|매출|이익", passage.sentence(found.start())) else "공시"
        if _is_asserted(passage, found) and not re.search(filings, given(found)):
            yield "filing: no filing of that subject was given"
    for found in _EVENT.finditer(passage.text):
        event = squashed(found[found.lastindex or 0])
        if _is_asserted(passage, found) and not re.search(f"{event}|{_SAME_EVENT.get(event, event)}", given(found)):
            yield f"filing: nothing given for that subject speaks of {event}"


def other_verdicts(passage: Passage, known: Known) -> Iterator[str]:
    for found in _VERDICT.finditer(passage.text):
        stated = (found["word"] or str(found.lastgroup)).upper()
        if _NOT_A_VERDICT.match(passage.text, found.end()):
            continue
        subjects = speaking_of(passage, known, *found.span())
        if not subjects & known.sheet.stocks.keys() or _OF_ANY_STOCK.search(passage.sentence(found.start())):
            subjects |= known.sheet.verdicts.keys()
        in_states = any(stated in line for subject in subjects for line in known.words.get(subject, ()))
        given = {word for code, word in known.sheet.verdicts.items() if code in subjects}
        # A state such as `전일 판정: WAIT` lets prose recall it, but not pass it off as today's.
        recalled = in_states and (
            not given or re.search(r"전일|어제|이전|직전|에서|\d", passage.sentence(found.start()))
        )
        if stated not in given and not recalled:
            yield f"verdict: {found[0]} is not the verdict that code gave ({', '.join(sorted(given)) or 'none'})"
