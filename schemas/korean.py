"""The values of the agents' JSON, as a reader says them."""

UNKNOWN = "미확인"
UNDATED_RESULTS = f"최초 발표일 {UNKNOWN}"
KOREAN = {
    "full": "정상",
    "half": "절반",
    "structural": "구조적",
    "semi_structural": "준구조적",
    "temporary": "일시적",
    "yes": "반영됨",
    "partial": "일부",
    "no": "아님",
    "risk_on_growth": "위험 선호·성장",
    "risk_on_rotation": "위험 선호·순환매",
    "neutral": "중립",
    "risk_off": "위험 회피",
    "none": "없음",
    "mild": "경미",
    "severe": "심각",
}


def korean(word: str | None) -> str:
    return UNKNOWN if word is None else KOREAN[word]
