"""Invented headlines, in the shapes that the papers use."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.news.events import read_event
from tasks.news.names import CompanyNames, company_name
from tasks.news.reprints import retells, wording
from tasks.news.sentences import whole_sentences
from tasks.news.subjects import subjects
from tasks.news.wraps import drivers, index_went

LISTED = ["SK", "SK하이닉스", "SK증권", "NAVER", "대상", "하이브", "삼성화재", "KT", "우리기술"]
LISTED += ["LS ELECTRIC", "가상전자", "모의화학"]
COMPANIES = CompanyNames({f"{number:05}0": name for number, name in enumerate(LISTED)})


def about(title):
    return [COMPANIES.names[each.code] for each in subjects(title, COMPANIES)]


def event(title, name="가상전자"):
    return read_event(next(each for each in subjects(title, COMPANIES) if COMPANIES.names[each.code] == name))


@pytest.mark.parametrize(
    ("title", "companies"),
    [
        ("SK하이닉스, 새 공장 착공", ["SK하이닉스"]),
        ("SK 하이닉스가 새 공장을 짓는다", ["SK하이닉스"]),
        ("SK, 자사주 소각", ["SK"]),
        ("SK바이오텍, 공장 증설", []),
        ("SKT, 요금제 개편", []),
        ("네이버, 검색 개편", ["NAVER"]),
        ("LS일렉트릭, 변압기 수주", ["LS ELECTRIC"]),
        ("가상전자우, 상한가", ["가상전자"]),
        ("가상전자, 센터 두 명과 FA 재계약", []),
        ("청년 대상 대출 늘린다", []),
        ("대상, 김치 수출 늘었다", ["대상"]),
        ("하이브리드차 판매 급증", []),
        ("우리 기술로 만든 위성", []),
        ('SK증권 "가상전자, 하반기 좋아진다"', ["가상전자"]),
        ("가상전자, 목표가 상향-SK증권", ["가상전자"]),
        ('"가상전자, 목표가 상향"-SK', ["가상전자"]),
        ('SK증권 "조선업 비중 확대"', []),
        ("SK증권, 1분기 순이익 두 배", ["SK증권"]),
        ("가상전자, 모의화학에 장비 공급", ["가상전자"]),
        ("공정위, 가상전자·모의화학 현장조사", ["가상전자", "모의화학"]),
        ("모의화학 호황에…가상전자 영업익 급증", ["가상전자"]),
        ("가상전자, 모의화학 인수 추진", ["가상전자", "모의화학"]),
        ("코스피 하락 전환…가상전자도 약세", []),
        ("경찰, '모의화학 기술 유출' 가상전자 임원 송치", ["가상전자"]),
        ("코스피 공매도 상위 종목. 가상전자, 모의화학 등", []),
        ("[52주 신고가] 가상전자, 모의화학 등", []),
        ("가상전자 담은 ETF 순자산 1조", []),
        ("KT, 9회 홈런으로 역전승", []),
        ("증시 활황에 SK증권 1분기 순익 80% 증가", ["SK증권"]),
        ("모의화학 자회사 가상전자 흑자", ["가상전자"]),
        ("모의화학이 찍은 가상전자 급등", ["가상전자"]),
        ("SK㈜ 지분 정리", ["SK"]),
        ("노동부, 가상전자 특별근로감독", ["가상전자"]),
        ("[특징주] 코스피 급락 속 나홀로 상승…가상전자 3%↑", ["가상전자"]),
        ("가상전자 주가 8% 올라, 증시 활황에 호실적", ["가상전자"]),
        ("가상전자 호실적에 코스피 장중 5000 돌파", []),
        ("특징주, SK-지주사 테마 상승세에 4% ↑", ["SK"]),
        ("가상전자, 3년째 지속가능성 상위 1%", ["가상전자"]),
        ("프로배구 KT, FA 베테랑 영입", []),
        ("모의화학, 새 대표에 전 가상전자 부사장", ["모의화학"]),
        ("김가상 전 가상전자 사장, 창업", []),
        ("김치 제조사 대상, 공장 증설", ["대상"]),
        ("게임 백엔드 '하이브' 대만 진출", []),
    ],
)
def test_a_story_belongs_to_the_company_that_it_is_about(title, companies):
    assert about(title) == companies


@pytest.mark.parametrize(
    ("title", "kind", "tone", "is_grave"),
    [
        ("가상전자, 전 대표 횡령 혐의로 기소", "distress", "bad", True),
        ("가상전자, 500억 유상증자 결정", "dilution", "bad", True),
        ("가상전자, 300억 공급계약 해지", "contract", "bad", True),
        ("가상전자, 임상 3상 실패", "approval", "bad", True),
        ("가상전자 유증에 소액주주 반발", "other", "bad", False),
        ("가상전자, 상장폐지 되나?", "other", "bad", False),
        ("모의화학 500억 유증 소식에…가상전자 급락", "other", "bad", False),
        ("가상전자 1분기 영업이익 50억…작년보다 40%↓", "results", "bad", False),
        ("해외 가수, 가상전자에 100억 손배소", "legal", "bad", False),
        ("가상전자 노조, 총파업 예고", "labour", "bad", False),
        ("가상전자, 목표가 12만원으로 하향", "broker_view", "bad", False),
        ("가상전자, 신제품 공개에도 주가 9% 급락", "other", "bad", False),
        ("가상전자, 1분기 영업익 30% 증가…매출은 감소", "results", "good", False),
        ("가상전자, 적자 폭 크게 축소", "results", "good", False),
        ("가상전자, 특허 소송 승소", "legal", "good", False),
        ("[특징주] 가상전자, 800억 수주 소식에 급등", "contract", "good", False),
        ("가상전자, 상장폐지 우려 해소", "other", "neutral", False),
        ("가상전자 투자에 정부도 지원", "other", "neutral", False),
        ("가상전자, 화재 감지 센서 출시", "product", "neutral", False),
        ("비상장사, 가상전자에 300억 유상증자", "other", "neutral", False),
        ("가상전자, 자회사 가상건설에 900억 유상증자", "other", "neutral", False),
        ("[특징주] 가상전자, 12.3% 상승 마감", "price_move", "neutral", False),
        ("가상전자, 차익실현에 12% 급락", "price_move", "bad", False),
        ("[특징주] 가상전자, 급락장에서도 9% 반등", "price_move", "neutral", False),
        ("가상전자, 실적발표 설명회 연다", "results", "neutral", False),
        ("중동 위기 고조에 가상전자 강세", "price_move", "neutral", False),
    ],
)
def test_a_story_has_a_kind_and_a_tone_and_few_are_grave(title, kind, tone, is_grave):
    found = event(title)
    assert (found.kind, found.tone, found.is_grave) == (kind, tone, is_grave)


@pytest.mark.parametrize(
    "said",
    [
        "상장폐지 위기 넘겼다",
        "상장적격성 실질심사 대상 제외",
        "관리종목 지정 해제",
        "회생절차 조기 종결",
        "불성실공시법인 미지정",
        "파산한 美 업체 공장 인수",
        "'자본잠식' 상태 투자자와 협상",
        "자진 상장폐지 위해 공개매수",
        "500억 유상증자 청약 흥행",
        "증자 대신 회사채 3000억 발행",
        "자기주식 취득 계약 해지",
        "경쟁사 임상 실패에 반사이익",
        "임상 중단 해제…3상 재개",
        "압수수색 대응 솔루션 출시",
        "5분기 만에 적자 탈피",
        "공정위 기업결합 승인",
        "중동 위기 협력사에 1000억 지원",
        "사망 위험 40% 감소 입증",
        "노조와 임금 협상 타결",
    ],
)
def test_trouble_that_is_over_or_someone_elses_is_no_bad_news(said):
    assert event(f"가상전자, {said}").tone != "bad"


@pytest.mark.parametrize(
    ("said", "is_grave"),
    [
        ("관리종목 해제 불발", True),
        ("자본잠식 끝에 회생 신청", True),
        ("상장폐지 기준 해당", True),
        ("채권단과 워크아웃 합의", True),
        ("임상 중단 후 재개 불투명", True),
        ("본사 압색", True),
        ("200억 규모 전환사채 결정", True),
        ("500억 유상증자로 자회사 지원", True),
        ("美 법인에 1000억 증자", False),
        ("1분기 '적전'", False),
        ("영업익 120억…전년比 -35%", False),
        ("회사채 수요예측 미매각", False),
        ("공장서 불…2명 부상", False),
        ("회장 1심서 실형", False),
        ("중국 사업 접는다", False),
        ("2분기부터 원가 부담", False),
    ],
)
def test_bad_news_is_found_in_the_papers_shorthand_and_beside_words_of_relief(said, is_grave):
    found = event(f"가상전자, {said}")
    assert (found.tone, found.is_grave) == ("bad", is_grave)


@pytest.mark.parametrize(
    "said", ["노사 협상 또 평행선", "안갯속 매각에 속 타는 주주들", "주가 지지부진", "고개 숙여 사과"]
)
def test_bad_news_that_no_rule_names_is_found_and_is_never_grave(said):
    found = event(f"가상전자, {said}")
    assert (found.tone, found.is_grave) == ("bad", False)


def test_each_company_gets_its_own_clause_and_a_name_is_no_news():
    title = "가상전자, 영업익 20% 감소…모의화학은 흑자 전환"
    assert (event(title).tone, event(title, "모의화학").tone) == ("bad", "good")
    assert event("삼성화재, 새 광고", "삼성화재").tone == "neutral"


@pytest.mark.parametrize(
    ("title", "move"),
    [("가상전자, 영업익 90% 급등", None), ("가상전자 주가 5%↓", "down"), ("가상전자, 급등 뒤 급락", "down")],
)
def test_only_a_shares_price_makes_a_price_move(title, move):
    assert event(title).move == move


@pytest.mark.parametrize(
    ("later", "first", "same"),
    [
        ("1.2조 규모 변압기 수주(종합)", "변압기 1조2천억원어치 따냈다", True),
        ("300억 규모 공급계약 체결", "1,200억 규모 공급계약 체결", False),
        ("[속보] 노조, 총파업 예고", "노조 총파업 예고했다", True),
        ("유럽 공장 가동 중단", "대표 자사주 매입", False),
    ],
)
def test_a_retelling_has_like_words_and_the_same_sum(later, first, same):
    assert retells(wording(later), wording(first)) == same


def test_only_whole_sentences_are_quotable():
    text = '(서울=가상뉴스) 김가상 기자 = 주가가 3.5% 올랐다. 그는 "좋다."고 말했다.'
    text += " 앞으로는... 나빠질 것으로 봤다. 끝이 잘린 문"
    assert whole_sentences(text) == ["주가가 3.5% 올랐다.", '그는 "좋다."고 말했다.']


@pytest.mark.parametrize(
    ("title", "went", "named"),
    [
        ("코스피 5천 돌파 뒤 차익실현에 급락", "down", ["차익실현"]),
        ("코스피 와르르…금리 상승에 외인 이탈", "down", ["외국인 매도", "금리"]),
        ("외국인 매도에도 코스피 상승 마감", "up", []),
        ("반도체 강세에도 코스피 하락", "down", []),
        ("코스피, 외인 매도세 뚫고 상승…환율은 급등", "up", []),
        ("코스피 최고치…“반도체 쉬어도 간 종목” 눈길", "up", []),
        ("코스피, 반도체 업고 사상 최고", "up", ["반도체"]),
        ("반도체 랠리에…코스피 시총, 예금 잔액 추월", None, []),
        ("휴전 기대감에 亞 증시 상승", None, []),
        ("뉴욕증시, 금리 우려에 하락", None, []),
        ("코스피 더 상승 전망", None, []),
        ("전쟁공포 이겼다, 코스피 '사상최고'", "up", []),
        ("[특징주] 가상전자, 코스피 200 편입·반도체 강세에 급등", None, []),
        ("정책 기대에 코스닥 랠리", None, []),
        ("코스닥·코스피, 금리 우려에 하락", "down", ["금리"]),
    ],
)
def test_an_account_of_the_index_has_a_direction_and_reasons(title, went, named):
    assert index_went(title) == went
    assert (drivers(title, went) if went else []) == named


@pytest.mark.parametrize(
    ("code", "name", "company"),
    [
        ("005935", "삼성전자우", "삼성전자"),
        ("005387", "현대차2우B", "현대차"),
        ("006980", "대우", "대우"),
        ("00104K", "CJ4우(전환)", "CJ"),
    ],
)
def test_news_of_a_preferred_share_is_its_companys(code, name, company):
    assert company_name(code, name) == company
    assert CompanyNames({code: name}).is_named(code, f"{company}, 수주")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*LISTED, *' ,·…"[]-에İ', "1.2.3억", "급락", "인수"]) | st.text(max_size=3)).map("".join)
)
def test_any_title_is_read_and_only_as_about_a_company_that_it_names(title):
    for subject in subjects(title, COMPANIES):
        assert COMPANIES.is_named(subject.code, title) and read_event(subject).tone in ("good", "bad", "neutral")
        assert retells(wording(subject.said), wording(subject.said)) or not wording(subject.said).pairs


def test_only_plain_trouble_is_told_as_bad():
    assert not event("가상전자 노조, 총파업 예고").is_unclear
    cheerful = event("가상전자, 더 오른다…아직 '헐값'")
    assert cheerful.tone != "bad" or cheerful.is_unclear
    assert event("가상전자, 새 냉각 기술 공개…열저항 30% 감소").tone != "bad"
    assert event("노사 갈등 번지는데…가상전자는 임단협 잠정 합의").tone != "bad"


def test_a_strike_that_was_averted_is_no_bad_news_until_the_deal_fails():
    for title in ("가상전자 노사 진통 끝 극적 타결…임금 5% 인상", "가상전자, 총파업 하루 전 극적 합의…곧 투표"):
        assert event(title).tone == "good"
    assert event("가상전자, '파업 리스크' 해소…투표만 남아").tone != "bad"
    assert event("가상전자 총파업 앞두고 극적 타결 불발").tone == "bad"
    assert event("가상전자 노사 극적 타결…500억 유상증자 결정").is_grave


@pytest.mark.parametrize(
    ("title", "tone"),
    [
        ("가상전자 사장 자사주 200억…임원 가운데 1위", "neutral"),
        ("가상전자 회장, 자사주 80억원 추가 취득", "good"),
        ("새싹기업, 가상전자에 소재 공급", "neutral"),
        ("가상전자와 합병 앞둔 새싹기업, 영업익 78% 줄었다", "neutral"),
        ("가상전자, 모의화학에 장비 공급", "good"),
        ("가상전자도 잠수함 수주 지원", "neutral"),
        ("가상전자, 부품 공급사로 선정", "good"),
        ("가상전자, 핵심 공급사 방문", "neutral"),
        ("가상전자, 철수 뒤에도 상표권 등록 계속", "neutral"),
        ("가상전자, 파업 뒤에도 생산 차질", "bad"),
    ],
)
def test_anothers_news_and_an_old_trouble_set_no_tone(title, tone):
    assert event(title).tone == tone


def test_what_a_record_dates_from_is_no_reason():
    assert drivers("코스피 상승…전쟁 이후 최고치", "up") == []


@pytest.mark.parametrize(
    ("later", "found"),
    [
        ({"000010": "가상전자"}, ["000010"]),
        ({"000010": "가상전자", "000020": "새 Bio"}, ["000010", "000020"]),
        ({"000010": "바뀐전자"}, []),
        ({"000030": "가상전자"}, ["000030"]),
    ],
)
def test_a_title_is_searched_again_when_a_name_in_it_is_listed_changed_or_passed_on(later, found):
    title, earlier = "가상전자, 새 bio와 맞손", CompanyNames({"000010": "가상전자"})
    earlier.mentions(title)
    assert [each.code for each in CompanyNames(later, earlier).mentions(title)] == found
