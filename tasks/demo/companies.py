"""Who is listed on the generated market, and in which themes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tasks.demo.rows import Flags, Floats, Integers
from tasks.demo.sectors import SECTORS, THEME_NUMBERS, company_code, company_name
from tasks.demo.stories import CAST, INCIDENTS, STOCK_OF, STORIES

_SECOND_THEME_SHARE = 0.25


@dataclass(frozen=True)
class Companies:
    codes: list[str]
    names: list[str]
    markets: list[str]
    sector: Integers
    membership: Flags
    """Themes by stocks."""
    last_price: Floats
    """Roughly: a story's is its level of 100."""
    cap_krw: Floats


def generate_companies(rng: np.random.Generator, stocks: int) -> Companies:
    extras = np.arange(len(CAST), stocks)
    sector = np.array([*(THEME_NUMBERS[part.theme] for part in CAST.values()), *(extras % len(SECTORS))])
    membership = np.arange(len(SECTORS))[:, None] == sector
    in_two = extras[rng.random(len(extras)) < _SECOND_THEME_SHARE]
    membership[(sector[in_two] + rng.integers(1, len(SECTORS), len(in_two))) % len(SECTORS), in_two] = True
    membership[:, STOCK_OF["listing"]] = False

    cap_krw = np.exp(rng.normal(np.log(5e11), 1.0, stocks)).clip(4e10, 2e13)
    last_price = np.exp(rng.normal(np.log(25_000), 0.9, stocks)).clip(2_000, 400_000)
    for role in STORIES:
        cap_krw[STOCK_OF[role]] = rng.uniform(1.2e12, 2.4e12)
        last_price[STOCK_OF[role]] = rng.uniform(24_000, 120_000)
    for role in INCIDENTS:
        cap_krw[STOCK_OF[role]] = rng.uniform(1.2e11, 5e11)
    cap_krw[STOCK_OF["theme_head"]] = 1.8e12

    taken: Counter[int] = Counter()
    names = []
    for number in sector.tolist():
        names.append(company_name(number, taken[number]))
        taken[number] += 1
    markets = np.where(cap_krw * rng.lognormal(0, 0.6, stocks) > 7e11, "KOSPI", "KOSDAQ").tolist()
    codes = [company_code(stock) for stock in range(stocks)]
    return Companies(codes, names, markets, sector, membership, last_price, cap_krw)
