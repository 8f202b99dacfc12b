"""What a headline says that a price did, and whether it says why."""

import re
from typing import Literal

Direction = Literal["up", "down"]

_PERCENT = r"\d[\d.]*% ?(?:대|넘게|가까이|이상)? ?"
_MOVE = re.compile(
    rf"(?P<up>(?:{_PERCENT})?['‘]?(?:[급폭]등(?!장)|강세|상한가|신고가|上(?![가-힣])|상승(?:세|폭| ?마감| ?출발)|"
    rf"불기둥|들썩)|\+\d[\d.]*%|"
    rf"(?P<up_pct>{_PERCENT}(?:↑|상승|반등|점프|껑충|올라|뛰)))|"
    rf"(?P<down>(?:{_PERCENT})?['‘]?(?:[급폭]락(?!장)|약세|하한가|신저가|下(?![가-힣])|하락(?:세|폭| ?마감|"
    rf" ?출발)|와르르|곤두박질)|(?<!\w)-\d[\d.]*%|"
    rf"(?P<down_pct>{_PERCENT}(?:↓|하락|뚝|내려|빠져)))"
)
# What else rises and falls.
_OTHER_QUANTITY = re.compile(
    r"(?:이익|업익|순익|매출|실적|판매량?|수출|수주|유가|환율|금리|가격|값|수요|비용|운임|목표가|점유율|"
    r"사업|대비|전년比?|전년비|비트코인)"
    r"(?:(?!주가|에도? )[^…]){0,12}$"
)
_ABOUT_PRICE = re.compile("특징주|주가|장중|마켓|마감|株|에[ .…]+$|[ⒸⓄ,] ?$")
_GIVES_A_CAUSE = re.compile(
    r"[가-힣\w'’\"”](?<!장중)(?<!초반)(?<!만)(?<! 만)에(?![가-힣])|[하되지치오르리]자[ …]|힘입어|타고|"
    r"덕분?에?[ …]|여파|영향|때문|소식|기대감|수혜|후폭풍|풀이|훈풍"
)
_WITH_ITS_THEME = re.compile(r"테마 (상승|하락)세에|토픽\]")


def _moves(text: str) -> list[re.Match[str]]:
    found = []
    for each in _MOVE.finditer(text):
        before = text[: each.start()]
        is_bare_figure = each["up_pct"] or each["down_pct"]
        if not _OTHER_QUANTITY.search(before) and (not is_bare_figure or _ABOUT_PRICE.search(before)):
            found.append(each)
    return found


def price_move(text: str) -> Direction | None:
    """The last that it tells: a stock that `급등 후 급락` fell."""
    moves = _moves(text)
    return None if not moves else "up" if moves[-1]["up"] else "down"


def without_price_moves(text: str) -> str:
    for each in reversed(_moves(text)):
        text = f"{text[: each.start()]} {text[each.end() :]}"
    return text


def gives_a_cause(text: str) -> bool:
    """That a stock rose because its theme did is no cause."""
    return bool(_GIVES_A_CAUSE.search(text)) and not _WITH_ITS_THEME.search(text)


def explains_itself(title: str) -> bool:
    return gives_a_cause(title) and not title.endswith("...")
