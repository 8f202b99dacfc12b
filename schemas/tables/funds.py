"""What paper funds read beyond the desk's tables: foreign news and statements, and prediction markets."""

from datetime import UTC, date, datetime, time, timedelta

from schemas.tables import publication
from schemas.tables.declaration import DATE, Column, Kind, Knowable, RowRule, Table

SLUG_PATTERN = r"^[a-z0-9][a-z0-9-]{0,199}$"
SLUG = Column("slug", Kind.TEXT, "the question's name in its Polymarket address", pattern=SLUG_PATTERN)
_LONGEST_FILING_DELAY = timedelta(days=90)


def end_of_utc_day(day: date) -> datetime:
    return datetime.combine(day + timedelta(days=1), time(), UTC)


HEADLINES = Table(
    "headlines",
    "Headlines about a US stock, a prediction question, or policy.",
    (
        Column("first_seen_at", Kind.TIMESTAMP, "when the source first held it"),
        Column("published_at", Kind.TIMESTAMP, "when it was published, if known", nullable=True),
        Column("topic", Kind.TEXT, "a ticker, a question's slug, `policy:us` or `policy:korea`"),
        Column("title", Kind.TEXT, "the headline"),
        Column("publisher", Kind.TEXT, "who published it", nullable=True),
        Column("url", Kind.TEXT, "its address", nullable=True),
    ),
    key=("topic", "title"),
    subject="topic",
    dated_by="first_seen_at",
    knowable=publication.WHEN_PUBLISHED,
    revised="never",
)

US_FINANCIALS = Table(
    "us_financials",
    "Income for single quarters of US listings, in the company's own currency.",
    (
        Column("symbol", Kind.TEXT, "the ticker"),
        Column("period_end", Kind.DATE, "the quarter's last day"),
        Column("filed_on", Kind.DATE, "when it was filed, if known", nullable=True),
        Column("revenue", Kind.NUMBER, "for the three months", nullable=True),
        Column("operating_income", Kind.NUMBER, "for the three months", nullable=True),
        Column("net_income", Kind.NUMBER, "for the three months", nullable=True),
    ),
    key=("symbol", "period_end"),
    subject="symbol",
    dated_by="period_end",
    # Fiscal years end in any month, so any quarter may be the one with the annual report's deadline.
    knowable=Knowable(
        "at the end of the UTC day after `filed_on`, or else 90 days after the quarter",
        ("period_end", "filed_on"),
        lambda _, period_end, filed_on: end_of_utc_day(
            filed_on + timedelta(days=1) if filed_on else period_end + _LONGEST_FILING_DELAY
        ),
    ),
    row_rules=(RowRule("filed_on is not before period_end", "not (filed_on < period_end)"),),
)

PREDICTION_QUESTIONS = Table(
    "prediction_questions",
    "Yes-or-no questions traded on Polymarket.",
    (Column("listed_on", Kind.DATE, "the day on which it opened"), SLUG, Column("question", Kind.TEXT, "its words")),
    key=("slug",),
    subject="slug",
    dated_by="listed_on",
    knowable=publication.morning_after("listed_on"),
)

PREDICTION_PRICES = Table(
    "prediction_prices",
    "The last price of YES in each UTC day. NO costs the rest of a dollar.",
    (DATE, SLUG, Column("yes_price", Kind.NUMBER, "dollars")),
    key=("date", "slug"),
    subject="slug",
    dated_by="date",
    knowable=Knowable("at the end of that UTC day", ("date",), lambda _, day: end_of_utc_day(day)),
    row_rules=(RowRule("the price lies between 0 and 1", "0 < yes_price < 1"),),
)

PREDICTION_RESULTS = Table(
    "prediction_results",
    "How each question was resolved.",
    (
        Column("resolved_at", Kind.TIMESTAMP, "when it was resolved"),
        SLUG,
        Column("yes_payout", Kind.NUMBER, "dollars for one YES: 1, 0, or 0.5 for a void question"),
    ),
    key=("slug",),
    subject="slug",
    dated_by="resolved_at",
    knowable=publication.when_stamped("resolved_at"),
    row_rules=(RowRule("the payout lies between 0 and 1", "0 <= yes_payout <= 1"),),
)

TABLES = (HEADLINES, US_FINANCIALS, PREDICTION_QUESTIONS, PREDICTION_PRICES, PREDICTION_RESULTS)
