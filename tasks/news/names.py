"""Where a text names a listed company. The longest name wins, so SK하이닉스 is not SK."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from schemas.tables.korea import company_code

# What the press calls a company or the unlisted business that is most of it, by its listed name.
_ALSO_CALLED = {
    "NAVER": "네이버 네이버클라우드 네이버페이 네이버파이낸셜",
    "카카오": "카카오톡",
    "LS": "LS전선",
    "삼성전자": "삼전",
    "SK하이닉스": "하이닉스 하닉 SK하닉",
    "현대차": "현대자동차 현대車",
    "기아": "기아차",
    "LG에너지솔루션": "LG엔솔",
    "삼성바이오로직스": "삼성바이오 삼바",
    "한화에어로스페이스": "한화에어로",
    "두산에너빌리티": "두산에너빌",
    "POSCO홀딩스": "포스코홀딩스 포스코",
    "포스코인터내셔널": "포스코인터",
    "한국전력": "한전 한국전력공사",
    "한국가스공사": "가스공사",
    "한국항공우주": "KAI 한국항공우주산업",
    "SK텔레콤": "SKT",
    "SK이노베이션": "SK이노 SK온",
    "SK아이이테크놀로지": "SKIET",
    "SK바이오사이언스": "SK바사",
    "LG유플러스": "LGU+ LG유플",
    "LG디스플레이": "LGD",
    "LG생활건강": "LG생건",
    "LG씨엔에스": "LGCNS",
    "삼성에스디에스": "삼성SDS",
    "LS ELECTRIC": "LS일렉트릭 LS일렉",
    "LIG디펜스앤에어로스페이스": "LIG넥스원 LIGD&A LIG디펜스앤에어로",
    "HD한국조선해양": "한국조선해양",
    "HD현대중공업": "현대중공업 HD현대重 HD현대중 현대重",
    "S-Oil": "에쓰오일",
    "삼천당제약": "삼천당",
    "NC": "엔씨소프트 엔씨",
    "엔씨소프트": "엔씨",
    "신한지주": "신한금융 신한금융지주 신한은행",
    "하나금융지주": "하나은행",
    "우리금융지주": "우리은행",
    "KB금융": "KB금융지주 KB국민은행 국민은행",
    "한국금융지주": "한국투자금융지주 한국투자증권 한투증권",
    "현대글로비스": "글로비스",
    "아모레퍼시픽": "아모레",
    "트리니티항공": "티웨이항공",
    "기업은행": "IBK기업은행",
    "카카오뱅크": "카뱅",
    "아시아나항공": "아시아나",
    "한국타이어앤테크놀로지": "한국타이어",
    "코오롱인더": "코오롱인더스트리",
    "에코프로머티": "에코프로머티리얼즈",
    "롯데칠성": "롯데칠성음료",
    "금호석유화학": "금호석화",
    "녹십자": "GC녹십자",
    "KG모빌리티": "KGM",
    "JYP Ent.": "JYP JYP엔터 JYP엔터테인먼트",
    "에스엠": "SM엔터 SM엔터테인먼트",
    "와이지엔터테인먼트": "YG엔터 YG엔터테인먼트",
}
_SHORT_ENDINGS = {
    "투자증권": ("증권", "투자", "證", "투자證"),
    "증권": ("證",),
    "중공업": ("重", "중"),
    "손해보험": ("손보",),
    "백화점": ("百",),
    "금융지주": ("금융",),
    "일렉트릭": ("일렉",),
    "엔지니어링": ("엔지", "ENG"),
}
_ENDING = re.compile(f"(?<=..)({'|'.join(_SHORT_ENDINGS)})$")
_LETTER = "0-9A-Za-z가-힣"
_WORD_START = re.compile(f"(?<![{_LETTER}&])[{_LETTER}]")
_PARTICLE = re.compile(
    f"(으?로부터|에서|에게|보다|처럼|까지|마저도?|으?로|와의|과의|에도|[은는이가을를의에엔와과도만서측發株行家]|"
    f"노조|주가|(?<=금융)그룹|였다|[1-3]?우B?|㈜|)(?![{_LETTER}&])"
)
_LATIN = re.compile("[A-Za-z]")
_LONGEST = 20
_FEW_CHANGES = 50


class Mention(NamedTuple):
    code: str
    name: str
    """As it is listed."""
    start: int
    end: int
    particle: str
    """What is joined to its end: 에, 와, 는..."""


def company_name(code: str, name: str) -> str:
    """Headlines name the company, not its preferred share (삼성전자우, 현대차2우B)."""
    return name if code.endswith("0") else re.sub(r"\d?우B?(\(전환\))?$", "", name) or name


def _spelling(name: str) -> str:
    return name.replace(" ", "").lower()


def _other_names(name: str) -> Iterator[str]:
    yield from _ALSO_CALLED.get(name, "").split()
    if ending := _ENDING.search(name):
        yield from (name[: ending.start()] + short for short in _SHORT_ENDINGS[ending[0]])


class CompanyNames:
    def __init__(self, names: Mapping[str, str], earlier: "CompanyNames | None" = None) -> None:
        """`names` are those of shares, by code. What `earlier` found in a text stands, if no name in it has changed."""
        self.names = {company_code(code): company_name(code, names[code]) for code in sorted(names, reverse=True)}
        self._codes = {_spelling(other): code for code, name in self.names.items() for other in _other_names(name)}
        self._codes |= {_spelling(name): code for code, name in self.names.items()}
        self._openings = {spelling[:length] for spelling in self._codes for length in range(1, len(spelling) + 1)}
        self._found: dict[str, tuple[Mention, ...]] = {}
        changed = {spelling for spelling, *_ in self._listed() ^ earlier._listed()} if earlier else set()
        self._found_earlier = earlier._found if earlier and len(changed) <= _FEW_CHANGES else {}
        self._changed = changed

    def _listed(self) -> set[tuple[str, str, str]]:
        return {(spelling, code, self.names[code]) for spelling, code in self._codes.items()}

    def _at(self, text: str, start: int) -> Mention | None:
        found, spelling = None, ""
        for end, letter in enumerate(text[start : start + _LONGEST], start + 1):
            if letter == " ":
                # LS ELECTRIC and SK 하이닉스 are names. 우리 기술 is two words.
                if not _LATIN.search(text, end - 2, end + 1):
                    break
                continue
            if (spelling := spelling + letter.lower()) not in self._openings:
                break
            if (code := self._codes.get(spelling)) and (particle := _PARTICLE.match(text, end)):
                found = Mention(code, self.names[code], start, end, particle[1])
        return found

    def _search(self, text: str) -> tuple[Mention, ...]:
        found: list[Mention] = []
        for word in _WORD_START.finditer(text):
            if not (found and word.start() < found[-1].end) and (mention := self._at(text, word.start())):
                found.append(mention)
        return tuple(found)

    def mentions(self, text: str) -> tuple[Mention, ...]:
        if text not in self._found:
            stands = text in self._found_earlier and not any(map(_spelling(text).__contains__, self._changed))
            self._found[text] = self._found_earlier[text] if stands else self._search(text)
        return self._found[text]

    def is_named(self, code: str, text: str) -> bool:
        return any(each.code == company_code(code) for each in self.mentions(text))
