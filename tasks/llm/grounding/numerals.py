"""A reading holds no figure, citation or link. A number may stand only in a name, a period or a date."""

import re
import unicodedata
from collections.abc import Iterator

from schemas.facts import Fact, Item
from tasks.llm.grounding.reading import PointReading

_DIGITS = re.compile(
    r"(?P<stem>[A-Za-z&]*-?)(?P<number>\d+(?:[.,:/-]\d+)*)(?P<unit> ?%|[A-Za-z]+|개월|분기|[만천]톤|[가-힣]?)"
)
_AMOUNT = re.compile(r" ?%|[원억조만천백배달퍼프포점곳]$|개$|bp|pt?$|[xXKMB]$")
_ALWAYS = re.compile(r"[1-4]분기|[123]차|[146]축|[15]일|[26]0일|52주|1년|Q[1-4]")
_DATE = re.compile(r"(?:20\d\d년 ?)?(\d\d?)월(?: ?(\d\d?)일)?|20\d\d년")
_IN_WORDS = re.compile(
    r"(?<![가-힣])(?:(?:[두세네열]|다섯|여섯|일곱|여덟|아홉|스무|서른|"
    r"[이삼사오육칠팔구십백]{1,3}) ?배(?![경당터정분치송])|"
    r"[열셋넷] ?[에중] ?(?:[한두세네둘셋넷]|하나|[다여]섯|일곱|여덟|아홉)|"
    r"[영일이삼사오육칠팔구십백점 ]*[일이삼사오육칠팔구십백] ?(?:퍼센트|프로(?![그젝세]))|"
    r"[수일이삼사오육칠팔구]?[십백천][일이삼사오육칠팔구십백천]* ?(?:[억조](?![가-힣])|[억조만] ?[원대주을이에]|"
    r"원(?![가-힣]{2}))|"
    r"[수일이삼사오육칠팔구][억조만] ?원|[이삼사오십]분의 ?[일이삼사]|[한두세] ?자[릿리] ?수|"
    r"(?:[일삼오육칠팔구] |[이삼사오육칠팔구])할(?=[을이은에의] | 이상| 넘| 가까))|반 ?토막|절반|[곱갑]절"
)
_LINK = re.compile(r"://|www\.|\]\(|[a-z\d]\.(?:com|net|org|io|kr|me|ly|xyz)(?![a-z])", re.I)


def figures(reading: PointReading) -> Iterator[str]:
    text, sheet = unicodedata.normalize("NFKC", reading.raw), reading.sheet
    if _LINK.search(text) or re.search(r"[{}]", text):
        yield "citation: a reading holds no {id} and no link; put the id in `facts`"
    for name in sorted({*sheet.subjects, *sheet.stocks.values()} - {""}, key=len, reverse=True):
        text = text.replace(name, "_")
    dated: list[Fact | Item] = [*sheet.facts.values(), *sheet.items.values()]
    days = " ".join(f"{day.year}년 {day.month}월 {day.day}일" for each in dated if (day := each.as_of))
    respelt = re.sub(r"(?<=[A-Z]) (?=\d{3})", "", reading.labels.replace("0Y", "0년"))  # S&P500, 10년물
    given = f"{reading.labels} {respelt} {reading.texts} {days}"
    text = _DATE.sub(lambda date: "_" if re.search(rf"(?<!\d){date[0]}", given) else date[0], text)
    typed = [found[0].strip() for found in _IN_WORDS.finditer(text)]
    for found in _DIGITS.finditer(text):
        is_name = found["stem"].strip("-") and "%" not in found[0]
        is_bare = not is_name and found["unit"] in "은는이가을를의도에와과로으다"
        # A bare number, as in S&P 500, is known by the word before it.
        token = text[max(found.start() - 3, 0) : found.end("number")] if is_bare else found[0]
        token = found["stem"] + found["number"] if is_name else token
        held = re.search(rf"(?<![\d.,]){re.escape(token)}(?![.,]?\d)", given)
        if not _ALWAYS.fullmatch(token) and not (held and (is_name or not _AMOUNT.match(found["unit"]))):
            typed.append(found[0])
    if typed:
        yield f"figure: take {', '.join(typed)[:80]} out of the reading; cite the fact, and code prints its value"
