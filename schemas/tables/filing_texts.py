"""What filings say, what companies do, and what is expected of them."""

from schemas.tables import publication
from schemas.tables.declaration import CODE, DATE, Column, Kind, Table

_FILING = (
    Column("filed_on", Kind.DATE, "the day of receipt"),
    Column("filed_at", Kind.TIMESTAMP, "the time of receipt, if known", nullable=True),
    CODE,
    Column("receipt_no", Kind.TEXT, "as in `filings`"),
)

FILING_TEXTS = Table(
    "filing_texts",
    "The texts of filings. Storing one also stores the results and terms that can be read from it.",
    (
        *_FILING,
        Column("title", Kind.TEXT, "its title"),
        Column(
            "text", Kind.TEXT, "a line for each paragraph or table row; of a periodic report, only its income statement"
        ),
        Column(
            "text_kind",
            Kind.TEXT,
            "the filing's own words, or someone's extract; if empty, an extract",
            nullable=True,
            choices=("body", "extract"),
        ),
    ),
    key=("code", "receipt_no"),
    subject="code",
    dated_by="filed_on",
    knowable=publication.WHEN_FILED,
    revised="never",
)

FORMS = (
    "contract",
    "new_shares",
    "convertible",
    "buyback",
    "bonus_issue",
    "split",
    "dividend",
    "results_date",
    "investor_meeting",
    "audit",
    "monthly_sales",
)
CLEAN_OPINION = "적정"

FILING_TERMS = Table(
    "filing_terms",
    "The terms that a filing's form states. What it withholds, or what could not be read, is empty.",
    (
        *_FILING,
        Column("form", Kind.TEXT, "what was decided or announced", choices=FORMS),
        Column("amends_on", Kind.DATE, "for an amendment, the day of the filing that it amends", nullable=True),
        Column("amount_krw", Kind.INTEGER, "of the contract, the money raised, or the buyback", nullable=True, least=0),
        Column("size_pct", Kind.NUMBER, "as in `filings`", nullable=True, least=0),
        Column("shares", Kind.INTEGER, "to be issued or bought back", nullable=True, least=0),
        Column("price_krw", Kind.INTEGER, "a share's issue or conversion price, or its dividend", nullable=True),
        Column("ratio", Kind.NUMBER, "shares after a bonus issue or split for each one before", nullable=True, least=0),
        Column("customer", Kind.TEXT, "a contract's other party", nullable=True),
        Column(
            "starts_on",
            Kind.DATE,
            "the first day of the contract, buyback, conversion or a split's halt; the day of a release or meeting",
            nullable=True,
        ),
        Column("ends_on", Kind.DATE, "the last day of the same", nullable=True),
        Column("record_on", Kind.DATE, "the record date; the ex-date is a trading day before", nullable=True),
        Column("paid_on", Kind.DATE, "when the shares, the bond or the dividend are paid for", nullable=True),
        Column("listed_on", Kind.DATE, "when the new shares begin to trade", nullable=True),
        Column("quote", Kind.TEXT, "what it is for, or the audit opinion, in the text's own words", nullable=True),
    ),
    key=("code", "receipt_no"),
    subject="code",
    dated_by="filed_on",
    knowable=publication.WHEN_FILED,
)

BUSINESSES = Table(
    "businesses",
    "What each company does, in a few sentences. A row stands until a later one.",
    (
        DATE,
        CODE,
        Column("text", Kind.TEXT, "a sentence a line"),
        Column("publisher", Kind.TEXT, "whose words they are", nullable=True),
        Column("url", Kind.TEXT, "where they can be read", nullable=True),
    ),
    key=("code", "date"),
    subject="code",
    dated_by="date",
    knowable=publication.ON_ITS_DATE,
)

CONSENSUS = Table(
    "consensus",
    "What analysts expect of a quarter. A release is compared with the last row from before it.",
    (
        Column("taken_at", Kind.TIMESTAMP, "when it was fetched"),
        CODE,
        Column("period_end", Kind.DATE, "the quarter's last day"),
        Column("revenue_krw", Kind.INTEGER, "as expected", nullable=True),
        Column("operating_income_krw", Kind.INTEGER, "as expected", nullable=True),
        Column("net_income_krw", Kind.INTEGER, "as expected", nullable=True),
        Column("revenue_year_ago_krw", Kind.INTEGER, "the source's own figure, which shows its basis"),
    ),
    key=("code", "period_end", "taken_at"),
    subject="code",
    dated_by="taken_at",
    knowable=publication.when_stamped("taken_at"),
    revised="never",
)

TABLES = (FILING_TEXTS, FILING_TERMS, BUSINESSES, CONSENSUS)
