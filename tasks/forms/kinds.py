"""The kind of event that a filing's title tells."""

import re

# The first match wins. Titles are compared without their spaces.
_KINDS = (
    # An amendment is no second event. An order to amend is only a mark on the filing that it concerns.
    ("other", r"^(\[정정(명령부과|제출요구)\])*\[(기재정정|첨부정정|변경등록|연장결정|발행조건확정|정정)\]"),
    # A rumour, a reprieve or a withdrawal is no event at all.
    ("other", r"조회공시|풍문|미지정|지정예고|무혐의|무죄|해소"),
    ("contract_cancelled", r"(공급|판매|기술이전|라이선스)계약.*(해지|해제|취소)"),
    ("embezzlement", r"횡령|배임"),
    ("unfaithful_disclosure", r"불성실공시법인지정"),
    ("audit_opinion", r"의견거절|부적정|비적정|한정의견|의견한정|범위제한"),
    # The exchange's notice of grounds, such as a bad opinion. Other securities and mergers are delisted harmlessly.
    (
        "delisting",
        r"^(?!.*(우려|우선주|신주인수권|합병|교환|이전|자진|신청에))(기타시장안내|투자유의안내|주권매매거래정지|내부결산시점)"
        r".*(상장폐지(사유(추가)?발생|기준해당|관련)|실질심사사유발생)",
    ),
    # A halt names the filing that it is for.
    ("other", r"철회|취하|반려|해지|취소|매매거래정지"),
    ("contract", r"단일판매|(공급|기술이전|라이선스)계약.*체결"),
    ("other", r"종속회사|자회사"),
    ("dilution", r"(유상증자|유무상증자|전환사채권?발행|신주인수권부사채권?발행)결정"),
    ("buyback", r"자기주식취득(신탁계약체결)?결정|주식소각결정"),
    ("earnings", r"\(잠정\)실적|매출액또는손익구조|^(\[첨부추가\])?(분기|반기|사업)보고서\("),
    ("approval", r"(품목허가|판매허가|시판허가|FDA승인)(?!.*(신청|제출))"),
    ("policy", r"(국책|정부)(과제|사업).*선정"),
    ("mou", r"양해각서|업무협약|MOU"),
)


def kind_of(title: str) -> str:
    compact = "".join(title.split())
    return next((kind for kind, pattern in _KINDS if re.search(pattern, compact)), "other")
