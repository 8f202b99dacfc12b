"""A reading names no company that its sheet lacks, and does not give one party's facts as another's."""

import re
from collections.abc import Iterator, Mapping

from tasks.llm.grounding.reading import PointReading
from tasks.llm.outside_text import letters

_PARTICLE = r"(?:[은는이가을를의에와과도만로나등발향]|에서|으로|보다|처럼|까지|부터|이다|이며|같은)[는은도의]?"
# Listed names that are also everyday words. Those, and all of two letters, count only beside a word such as 주가.
_ORDINARY_WORDS = """아크릴 유니온 유니크 오로라 우리로 케이프 이글루 제우스 머큐리 스피어 사람인 나무가 정다운 상상인
리파인 링크드 이지스 우리기술 미래산업 디바이스 NEW DSR DMS APS GST SDN"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_WELL_KNOWN = frozenset(("기아", "농심", "한화", "두산", "효성", "풍산", "SK", "LG", "LS", "KT", "CJ", "GS"))
_STOCK_CUE = re.compile(r"[의은는도이가]? ?(?:주가|주식|[상하]한가)|[이가] (?:이끄는|대장주)")
_WORD_END = re.compile(rf"(?:{_PARTICLE})?(?![\w&])|[이였입]")
_UNLISTED = re.compile(
    r"(?:(?P<stem>\w{2,8}?)(?:전자|바이오|테크|제약|홀딩스|중공업|증권|로보틱스|머티리얼즈|시스템즈|일렉트릭|"
    r"세미콘|파마|케미칼|모터스|네트웍스|로직스|정밀|정공)|엔비디아|테슬라|애플|마이크론|인텔|퀄컴|브로드컴|구글|보잉|"
    rf"아마존|마이크로소프트|오픈AI|스페이스X|TSMC|ASML|AMD|CATL|BYD|화웨이|도요타|화이자)(?=(?:{_PARTICLE})?(?!\w))"
)
_INDUSTRY = re.compile(r"(?:전기|제약|바이오|소비자?|푸드|에듀|헬스|기후|하이|유가|미국|중국|국내|대형|[용적]|AI)$")


class MarketNames:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = set(names.values())
        self._longest = max(map(len, self._names), default=0)

    def starting(self, text: str, at: int) -> str | None:
        """The longest listed name that stands as a word of its own at this position."""
        for end in range(min(len(text), at + self._longest), at + 1, -1):
            if (name := text[at:end]) in self._names:
                is_ordinary = name in _ORDINARY or (len(name) == 2 and name not in _WELL_KNOWN)
                if (_STOCK_CUE if is_ordinary else _WORD_END).match(text, end):
                    return name
        return None


def unknown_companies(reading: PointReading, market: MarketNames) -> Iterator[str]:
    # A foreign company may be named in English on its sheet, and in Korean in a reading.
    at_home = reading.is_korean and all(len(code) == 6 and code[0].isdigit() for code in reading.sheet.stocks)
    for word in re.finditer(r"[\w&]+", reading.raw):
        name = market.starting(reading.raw, word.start())
        if not name and at_home and (built := _UNLISTED.match(reading.raw, word.start())):
            name = None if _INDUSTRY.search(built["stem"] or "") else built[0]
        if name and letters(name) not in letters(reading.labels + reading.texts):
            yield f"company: {name} is not on the sheet; leave it out"


def swapped_parties(reading: PointReading) -> Iterator[str]:
    """Of the stocks, the themes and the investors: one that names any must name one that it cites."""
    sheet, entries = reading.sheet, reading.evidence.entries
    cited = " ".join(f"{sheet.name(each.subject)} {getattr(each, 'label', '')} {each.text}" for each in entries)
    cited = re.sub("합산|동반|패턴|수급|외국인", "외인 기관", cited)
    stocks, themes = (map(reading.names, each) for each in (sheet.stocks, sheet.subjects - {"", *sheet.stocks}))
    for parties in ([*stocks], [*themes], [{"외인"}, {"기관"}]):
        own = {name for names in parties if any(name in cited for name in names) for name in names}
        named = [name for names in parties for name in names if any(reading.asserted(rf"(?<!\w){re.escape(name)}"))]
        if own and named and not any(name[:2] in reading.text for name in own):
            yield f"subject: the facts are of {min(own)}, not {min(named)}; cite a fact of each that the reading names"
