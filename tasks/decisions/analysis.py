"""Five agents and a verdict for any stocks, outside a run. Nothing is tracked or published."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path
from typing import Any

from schemas.facts import plain
from schemas.opinions import StockViews, view_before
from schemas.tracking import Book
from schemas.user_files import Holding
from tasks.agents import AGENTS
from tasks.agents.asking import ask_agent
from tasks.decisions.cases import CaseFile, StockCase
from tasks.decisions.exposure import held_by_theme, within_theme_limit
from tasks.decisions.stock_decision import StockDecision, decide_stock, restrained
from tasks.features.market import Market
from tasks.llm.analyst import Analyst
from tasks.llm.checking import answer_and_check
from tasks.llm.job import Outcome
from tasks.tracking.restraints import book_restraints
from warehouse.files import write_text


def analyse_stocks(
    market: Market,
    codes: list[str],
    analyst: Analyst,
    capital_krw: int,
    as_of: datetime,
    holdings: Sequence[Holding],
    views: StockViews,
    book: Book,
    day: date,
) -> list[StockDecision]:
    """As in a run of `day`, no stock that `book` is selling or was just stopped out of gets a GO."""
    stocks = [stock for code in dict.fromkeys(codes) if (stock := market.stock(code))]
    analyst.know_stocks(market.names)

    # Not a `with` block: after Ctrl-C it would wait for calls that only closing the analyst ends.
    threads = ThreadPoolExecutor(len(AGENTS))
    answers = list(threads.map(lambda domain: ask_agent(domain, stocks, market, analyst, as_of, views), AGENTS))
    threads.shutdown()
    # There is no report to save, and a verdict that silently lacked a domain would mislead.
    for error in (error for each in answers for error in each.raised.values()):
        raise error
    rules, calendar, decisions = market.rules, market.view.calendar, []
    for on_merit in (decide_stock(stock, [], answers, rules, capital_krw) for stock in stocks):
        restraints = book_restraints(book, on_merit.candidate, day, market.day, rules.tracking, calendar)
        decisions.append(restrained(on_merit, restraints, rules, capital_krw, None))
    if not any(each.shares for each in decisions):
        return decisions
    held = [each for each in holdings if (each.bought_on or as_of.date()) <= as_of.date()]
    values = [(each.code, each.quantity * stock.close) for each in held if (stock := market.stock(each.code))]
    return list(within_theme_limit(decisions, held_by_theme(market, values), capital_krw, market.rules).values())


def write_cases(
    market: Market, decisions: list[StockDecision], analyst: Analyst, day: date, views: StockViews
) -> dict[str, Outcome[StockCase]]:
    """By code. Only a model writes one."""
    asked = decisions if analyst.has_model else []
    jobs = [CaseFile(each, market, view_before(views, each.code, day)).job("case") for each in asked]
    return {job.code: outcome for job, outcome in zip(jobs, answer_and_check(analyst, jobs), strict=True)}


def agent_dicts(decision: StockDecision) -> list[dict[str, Any]]:
    return [json.loads(plain(result.model_dump_json())) for result in decision.analysis.results]


def write_agent_files(folder: Path, decision: StockDecision) -> None:
    """A domain with no data leaves no file, so that an older one is not taken for today's."""
    written = {each["domain"]: each for each in agent_dicts(decision)}
    for domain in AGENTS:
        path = folder / f"{decision.code}_{domain}.json"
        if domain in written:
            write_text(path, json.dumps(written[domain], ensure_ascii=False, indent=2) + "\n")
        else:
            path.unlink(missing_ok=True)
