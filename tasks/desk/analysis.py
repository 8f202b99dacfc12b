"""Five agents and a verdict for any stocks, outside a run. Nothing is tracked or published."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

from schemas.agents import Domain
from schemas.calendar import SEOUL
from schemas.facts import plain
from tasks.agents.analyst import Analyst
from tasks.agents.domains import AGENTS
from tasks.desk.cards import Answered, Card, ask_agent
from tasks.features.market import Market
from warehouse.files import write_text


def analyse_stocks(market: Market, codes: list[str], analyst: Analyst, capital_krw: int, as_of: datetime) -> list[Card]:
    stocks = [stock for code in dict.fromkeys(codes) if (stock := market.stock(code))]
    analyst.know_stocks(market.names)

    def ask(domain: Domain) -> dict[str, Answered]:
        return ask_agent(domain, stocks, market, analyst, as_of.astimezone(SEOUL))

    # Not a `with` block: after Ctrl-C it would wait for calls that only closing the analyst ends.
    threads = ThreadPoolExecutor(len(AGENTS))
    answers = dict(zip(AGENTS, threads.map(ask, AGENTS), strict=True))
    threads.shutdown()
    return [Card(stock, [], answers, market.rules, capital_krw) for stock in stocks]


def agent_dicts(card: Card) -> list[dict[str, Any]]:
    return [json.loads(plain(result.model_dump_json())) for result in card.analysis.results]


def write_agent_files(folder: Path, card: Card) -> None:
    """A domain with no data leaves no file, so that an older one is not taken for today's."""
    written = {each["domain"]: each for each in agent_dicts(card)}
    for domain in AGENTS:
        path = folder / f"{card.code}_{domain}.json"
        if domain in written:
            write_text(path, json.dumps(written[domain], ensure_ascii=False, indent=2) + "\n")
        else:
            path.unlink(missing_ok=True)
