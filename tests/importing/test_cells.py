from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.spreadsheets.cells import parse_code, parse_date, parse_integer, parse_number, parse_price, parse_timestamp


@pytest.mark.parametrize(
    "text", ["005930", "5930", "5930.0", "A005930", "a005930", "005930.KS", '="005930"', "'005930", "００５９３０"]
)
def test_spellings_of_a_code_give_its_six_characters(text):
    assert parse_code(text) == "005930"


@pytest.mark.parametrize(
    ("text", "code"), [("45226k", "45226K"), ("A0010E0.KQ", "0010E0"), ("0010E0", "0010E0"), ("0004", "0004")]
)
def test_a_code_with_a_letter_or_cut_at_one_is_never_made_into_another(text, code):
    assert parse_code(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "2026-05-14",
        "2026/5/14",
        "2026. 5. 14.",
        "20260514",
        "2026년 5월 14일",
        "14/05/2026",
        "5/14/2026",
        "14 May 2026",
        "May 14, 2026",
        "2026-05-14 00:00:00+09:00",
    ],
)
def test_spellings_of_a_date_give_that_date(text):
    assert parse_date(text) == date(2026, 5, 14)


@pytest.mark.parametrize(
    "text", ["2026-05-14 18:40", "2026-05-14T09:40:00Z", "2026. 5. 14. 오후 6:40", "2026/05/14 6:40 PM"]
)
def test_a_time_without_an_offset_is_seouls(text):
    assert parse_timestamp(text) == datetime(2026, 5, 14, 9, 40, tzinfo=UTC)


@given(st.integers(-(2**63) + 1, 2**63 - 1), st.sampled_from(["{}", "{:,}", "{}.0", "{:,}원", "{:+}"]))
def test_whole_numbers_keep_every_digit(number, spelling):
    assert parse_integer(spelling.format(number)) == number


def test_fractions_are_read_with_or_without_their_zero():
    assert [parse_number(text) for text in ("-.49", "4.120", "1,234.5", "−3")] == [-0.49, 4.12, 1234.5, -3]


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_code, "1.23E+05", "Format the column as text"),
        (parse_code, "1234567", "not a stock code"),
        (parse_date, "01/02/2026", "2026-01-02 or 2026-02-01"),
        (parse_date, "46156", "not a date"),
        (parse_date, "2026-02-30", "not a date"),
        (parse_date, "2026-05-13T15:00:00Z", "time zone"),
        (parse_timestamp, "2026-05-14", "no time of day"),
        (parse_integer, "7.01973E+12", "lost its last digits"),
        (parse_integer, "1,200백만원", "larger unit"),
        (parse_integer, "12.5", "not a whole number"),
        (parse_integer, "9" * 19, "too large"),
        (parse_price, "71.500", "71.5 or 71500"),
        (parse_price, "71.500원", "71.5 or 71500"),
        (parse_integer, "1.000주", "1 or 1000"),
        (parse_number, "12,5", "not a number"),
        (parse_number, "inf", "not a number"),
    ],
)
def test_an_ambiguous_value_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)
