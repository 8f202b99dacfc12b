"""The generated market's themes and company names."""

from typing import NamedTuple


class Sector(NamedTuple):
    theme: str
    name_ending: str
    industry: str
    products: str


# In the order in which their rallies began, the latest first.
SECTORS = (
    Sector("원자력발전", "원전기술", "발전 설비 제조업", "원자력발전 계측기, 열교환기"),
    Sector("로봇", "로보틱스", "산업용 로봇 제조업", "협동 로봇, 감속기"),
    Sector("전력설비", "중전기", "전기 변환장치 제조업", "변압기, 배전반 등 전력설비"),
    Sector("반도체 장비", "세미텍", "특수 목적용 기계 제조업", "반도체 증착 장비, 검사 장비"),
    Sector("조선기자재", "마린", "선박 부품 제조업", "선박 엔진 부품 등 조선기자재"),
    Sector("방위산업", "디펜스", "무기 및 총포탄 제조업", "방위산업용 레이더, 유도 장치"),
    Sector("화장품", "코스메틱", "화장품 제조업", "기초 화장품, 색조 화장품"),
    Sector("HBM(고대역폭메모리)", "마이크로", "반도체 제조업", "HBM 적층 부품, 시험 소켓"),
    Sector("증권", "증권", "금융 지원 서비스업", "증권 중개, 자산 관리"),
    Sector("전선", "전선", "절연선 및 케이블 제조업", "초고압 전선, 해저 케이블"),
    Sector("비만치료제", "바이오", "의약품 제조업", "비만치료제 후보 물질"),
    Sector("건설기계", "중공업", "건설기계 제조업", "굴착기 등 건설기계"),
    Sector("우주항공", "에어로", "항공기 부품 제조업", "위성 부품, 우주항공 소재"),
    Sector("게임", "게임즈", "소프트웨어 개발업", "모바일 게임"),
    Sector("2차전지(소재/부품)", "머티리얼", "축전지 제조업", "2차전지 양극재, 분리막"),
    Sector("음식료업종", "식품", "식료품 제조업", "라면, 간편식 등 음식료"),
    Sector("은행", "금융", "은행 및 저축기관", "은행 예금, 대출"),
    Sector("자동차부품", "오토텍", "자동차 부품 제조업", "제동 장치 등 자동차부품"),
    Sector("클라우드 컴퓨팅", "클라우드", "정보 서비스업", "클라우드 운영, 데이터센터"),
    Sector("의료기기", "메디칼", "의료용 기기 제조업", "미용 의료기기, 진단 장비"),
    Sector("정유", "석유", "석유 정제품 제조업", "정유, 윤활유"),
    Sector("엔터테인먼트", "엔터", "오디오물 출판업", "음반, 공연 등 엔터테인먼트"),
    Sector("철강 주요종목", "제강", "1차 철강 제조업", "철강 후판, 강관"),
    Sector("해운", "해운", "해상 운송업", "컨테이너 해운"),
    Sector("면역항암제", "파마", "의약품 제조업", "면역항암제 후보 물질"),
    Sector("태양광에너지", "솔라", "전지 제조업", "태양광 모듈"),
    Sector("백화점", "유통", "종합 소매업", "백화점, 아웃렛"),
    Sector("통신장비", "네트웍스", "통신 장비 제조업", "기지국용 통신장비"),
    Sector("여행", "투어", "여행사업", "해외 여행 상품"),
    Sector("리튬", "자원", "기초 화학물질 제조업", "수산화 리튬"),
)
THEME_NUMBERS = {sector.theme: number for number, sector in enumerate(SECTORS)}

_WORDS = (
    "가람 나래 다솜 라온 마루 바림 새론 아람 여울 자람 초롱 타래 푸름 하람 고운 너울 도담 모람 보늬 소담 "
    "이든 해밀 가온 늘솔 미르 벼리 슬아 온새 윤슬 잎새 구름 노을 도란 무늬 새벽 어진 잔물 큰솔 한울 흰여"
)
_STEMS = tuple(word + ending for ending in "결별솔빛터들샘담뫼울찬휘" for word in _WORDS.split())
MAX_STOCKS = 4_000


def company_code(stock: int) -> str:
    """From a range that KRX has not given out."""
    return f"{96_000 + stock}0"


def company_name(sector: int, rank_in_sector: int) -> str:
    stem = _STEMS[(sector * len(_STEMS) // len(SECTORS) + rank_in_sector) * 43 % len(_STEMS)]
    return stem + SECTORS[sector].name_ending
