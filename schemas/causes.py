"""Korean for what went wrong in another's words: the system's, a source's, or those that a model is told."""

import re

_CAUSES = {
    r"no room to write|No space left|quota exceeded": "저장 공간이 부족합니다. 공간을 비운 뒤 다시 실행하세요.",
    r"Another program has": "다른 프로그램이 원장을 열고 있습니다. 닫은 뒤 다시 실행하세요.",
    r"Permission denied|Access is denied": "파일에 접근할 권한이 없습니다.",
    r"^No bars|stocks have a bar": "그날의 시세가 없거나 일부뿐입니다.",
    r"Prefect": "Prefect 서버에 문제가 있습니다.",
    r"out of credit|quota at": "모델 계정의 잔액이나 한도를 다 썼습니다.",
    r"refused the key|_API_KEY": "키가 없거나 거부되었습니다.",
    r"llm\.token_budget": "이 실행의 토큰 한도를 다 썼습니다.",
    r"llm\.time_budget": "이 실행의 모델 시간 한도를 다 썼습니다.",
    r"no such model": "그 주소에는 이 모델이 없습니다.",
    r"model .* is not answering": "모델이 응답하지 않습니다.",
    r"quarantined": "품질 검사에서 걸러졌습니다.",
    r"HTTP 429": "요청이 너무 잦아 거부되었습니다(HTTP 429).",
    r"(HTTP \d{3})": r"상대 서버가 오류로 답했습니다(\1).",
    r"out of time|timed out|no reply in": "제시간에 답이 오지 않았습니다.",
    r"no answer from|connection": "연결하지 못했습니다.",
    r"half a market": "시장의 일부만 받았습니다.",
    r"stale|a copy from|not the official closes": "지난 자료이거나 확정 전의 자료입니다.",
    r"expected shape|another shape|an error inside": "답의 형식이 예상과 다릅니다.",
    r"no rows|nothing since": "그날의 자료가 아직 없습니다.",
    r"a later report": "뒤에 나온 리포트가 대신합니다.",
    r"cut short": "보내기 전이나 도중에 프로그램이 끝났습니다.",
    r"unit (\S+) failed": r"앞 단계인 유닛 \1에서 오류가 났습니다.",
    r"^(?:\w+, )?(\w+(?:Error|Exception))\b": r"프로그램 오류입니다(\1).",
}
_REJECTIONS = {
    "blank|empty": "답이 비어 있습니다.",
    "refusal": "모델이 답을 거절했습니다.",
    "cut_off|length": "답의 길이가 한도를 벗어났습니다.",
    "json|schema": "답의 형식이 틀렸습니다.",
    "figure": "모델이 수치를 직접 적었습니다.",
    "id|citation": "근거를 잘못 가리켰습니다.",
    "quotation": "인용문이 원문과 다릅니다.",
    "subject|company": "다른 대상의 이야기를 섞었습니다.",
    "direction|compare": "수치의 방향이나 크기를 잘못 읽었습니다.",
    "state|record|event|cause": "근거에 없는 주장을 했습니다.",
    "verdict": "코드의 판정과 어긋나는 말을 했습니다.",
    "verdict_matches_score": "의견과 점수가 맞지 않습니다.",
}
_ATTEMPT = re.compile(r"(?:.+?, )?attempt \d+: (?:checking call: )?(\w+): (.*)", re.DOTALL)


def cause_in_korean(text: str, otherwise: str = "처리하지 못했습니다.") -> str:
    """Its kind. The English keeps the detail."""
    known = (found.expand(korean) for pattern, korean in _CAUSES.items() if (found := re.search(pattern, text)))
    return next(known, otherwise)


def kind_of_failure(line: str) -> str:
    """One of a unit's or an agent's `failures`: an attempt of the model's, an unmet criterion, or an exception."""
    if attempt := _ATTEMPT.fullmatch(line):
        name, detail = attempt.groups()
        if name == "call":
            return cause_in_korean(detail, "모델을 부르지 못했습니다.")
        known = (korean for names, korean in _REJECTIONS.items() if name in names.split("|"))
        return next(known, "답이 검증에서 걸러졌습니다.")
    if line.isidentifier():
        return f"성공 조건을 충족하지 못했습니다({line})."
    return cause_in_korean(line)
