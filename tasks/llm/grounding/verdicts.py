"""A reading gives no verdict other than the code's, be it named, denied or advised."""

import re
from collections.abc import Iterator

from tasks.llm.grounding.reading import PointReading

_NAMED = r"(?<![A-Za-z_])(?:GO|WAIT|PASS|BUY|HOLD|SELL)(?![A-Za-z_]| ?(?:조건|요건|기준|전환|후보|문턱|에 가까|직전))"
_DENIED = r"(GO|WAIT|PASS)(?: ?(?:판정|종목))?[이가은는]? (?:하나도 )?(?:없다|아니다)"
_URGED = (
    r"(?:[하해할]?(?:는|기|는 (?:것|편|게)))?(?: ?(?:전략|관점|대응))?[을를이가은는도]? ?(?:적극 |강력히? )?"
    r"(?:추천|권[고유장한합할]|바람직|현명|정답|상책|적기|의견|판정|기회[다로]|타이밍이다|[할볼] ?만하|"
    r"할 때[다이]|해야 [한할]|하[라자]\b|하세요)"
)
_BEST = r" ?(?:(?:것|편|전략)이|게) ?(?:좋|낫|유리|유효|맞)"
_ADVICE = {
    "GO": r"(?<![순과])매수|진입|편입|비중[을은]? ?확대",
    "PASS": r"(?<![순과공])매도|처분|청산|손절|비중[을은]? ?축소",
    "WAIT": r"관망|보유",
}
_IN_VERBS = {
    "GO": rf"(?<![가-힣])(?:(?:사|담아)야 [한할]|(?:사|담|매수하|갈아타)는{_BEST}|(?:살|담을|갈아탈) 때[다이])|"
    r"사도 [좋된]|[톱탑] ?픽|최선호|강력 매수",
    "PASS": rf"팔아야 [한할]|(?:파|매도하|정리하|줄이)는{_BEST}|(?:팔|정리할) 때[다이]|"
    r"(?:팔|정리하|챙기|챙겨 두)자[.!]",
}
_SAME = {"BUY": "GO", "HOLD": "WAIT", "SELL": "PASS", "매수": "GO", "매도": "PASS", "유지": "WAIT"}


def other_verdicts(reading: PointReading) -> Iterator[str]:
    sheet = reading.sheet
    orders = {each.subject: _SAME[each.value[-2:]] for each in sheet.states.values() if each.label == "오늘의 결정"}
    if not orders and any(fact.source == "fund_days" for fact in sheet.facts.values()):
        return  # Until code has sized the order, a fund's agents are asked for advice.
    verdicts = sheet.verdicts | orders
    stances = [(found, _SAME.get(found[0], found[0])) for found in reading.asserted(_NAMED)]
    for verdict, action in _ADVICE.items():
        advice = rf"(?:{action}){_URGED}|{_IN_VERBS.get(verdict, '(?!)')}"
        stances += ((found, verdict) for found in re.finditer(advice, reading.text))
    for found, verdict in stances:
        lead = reading.lead(found.start())
        named = {word for code, word in verdicts.items() if any(name in lead for name in reading.names(code))}
        given = named or set(verdicts.values())
        recalled = any(verdict in each.value for each in reading.evidence.states)
        # Investors buy and sell, but only we give a GO.
        is_not_ours = re.search("면 |경우" if found[0] in _ADVICE else "면 |경우|외인|기관|개인", lead)
        if verdict not in given and not recalled and not is_not_ours:
            yield f"verdict: take out {found[0]}, and give no advice; code gave {', '.join(sorted(given)) or 'none'}"
    for found in re.finditer(_DENIED, reading.text):
        if set(verdicts.values()) == {found[1]} or (found[1] in verdicts.values() and "없다" in found[0]):
            yield f"verdict: code gave {found[1]}; do not deny it"
