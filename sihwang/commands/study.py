"""`sihwang study`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from flows.clock import now
from schemas.facts import figure
from schemas.home import Home
from sihwang.terminal import FromOption, JsonFlag, OfflineFlag, ToOption, print_json, print_table, say, warn

if TYPE_CHECKING:
    from tasks.inference import Estimate
    from tasks.study.summary import StudyResult

app = typer.Typer()


def _ranged(found: "Estimate") -> str:
    return figure(found.value) + ("" if found.low is None else f" ({figure(found.low)} to {figure(found.high)})")


def _print(study: "StudyResult") -> None:
    from tasks.inference import STANDINGS
    from tasks.study.catalogue import FAMILIES

    say(
        f"Rules {study.rules} ({study.rules_hash}), {study.first} to {study.last}: {study.stock_days:,} days of "
        f"{study.stocks:,} eligible stocks, {study.delisted:,} since delisted.\n"
    )
    headings = ("rule", "what is tried", "worth", "result", "last year", "years ahead", "taken", "other")
    for family, title in FAMILIES.items():
        rows = [
            (
                *(each.rule, each.label, _ranged(each.earlier), STANDINGS[each.earlier.standing].english),
                *(_ranged(each.last_year), f"{sum(worth > 0 for worth in years)} of {len(years)}"),
                *(figure(each.whole.taken_pct), figure(each.whole.other_pct)),
            )
            for each in study.findings
            if each.family == family
            for years in [[year.worth for year in each.years.values() if year.worth is not None]]
        ]
        if rows:
            print_table(headings, rows, title.english)
    say(
        "Worth is how much better the side taken did than the other that day, in points, with its 95% interval. "
        f"It and the result leave out the last year, from {study.last_year_from}. The result allows for all that was "
        "tried, and the interval does not. Taken and other are each side's mean excess after costs, over all years.\n"
    )
    if unseen := [each.name for each in study.differences if not each.studied]:
        say(f"{study.against} differs in what the study cannot see: {', '.join(unseen)}.")
    if study.against and not any(each.studied for each in study.differences):
        say(f"Nothing to compare: {study.rules} and {study.against} have the same price-based rules.")
    for lack, rules in study.untested.items():
        say(f"Not tested, for lack of {lack}: {', '.join(rules)}.")
    if study.missing_days:
        say(f"Trading days with no bars: {len(study.missing_days)}, from {study.missing_days[0]}. No case spans one.")
    say(f"\n{study.conclusion.english}")


@app.command()
def study(
    first: FromOption = None,
    last: ToOption = None,
    rules: Annotated[str | None, typer.Option(metavar="NAME", help="The rule set. By default the one in use.")] = None,
    against: Annotated[str | None, typer.Option(metavar="NAME", help="Compare it with this one.")] = None,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """What each price-based rule has been worth since 2020, after costs. Online, it fetches the years you lack."""
    from flows import study as flow
    from sihwang.progress_bars import progress_bars

    with progress_bars():
        done = flow.study(Home.locate(), now(), first, last, rules, against, offline=offline)
    for warning in done.warnings:
        warn(warning)
    if as_json:
        about = {"conclusion": done.result.conclusion.english, "page": done.page, "warnings": done.warnings}
        print_json(about | asdict(done.result))
        return
    _print(done.result)
    say(f"The page: {done.page}")
