"""`sihwang review`."""

from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flows.clock import now
from schemas.home import Home
from sihwang.terminal import DateOption, JsonFlag, print_json, print_table, say, working

if TYPE_CHECKING:
    from tasks.study.monthly import MonthlyStudy
    from tasks.track_record.proposals import ProposedRules
    from tasks.track_record.reviews import Period, Review

app = typer.Typer()
reviews = typer.Typer(help="Weekly and monthly reviews of the track record.", no_args_is_help=True)
app.add_typer(reviews, name="review")


def _study_as_json(study: "MonthlyStudy") -> dict[str, Any]:
    trial = asdict(study.trial) | {"best": study.trial.best and study.trial.best.model_dump()}
    return {"conclusion": study.result.conclusion.english, "page": study.page, "trial": trial}


def _as_json(done: "Review") -> dict[str, Any]:
    return {name: getattr(done, name) for name in ("period", "first", "last", "report", "accuracy_log")} | {
        "conclusions": {name: words.english for name, words in done.conclusions.items()},
        "trials": [asdict(each) | {"best": each.best and each.best.model_dump()} for each in done.trials],
        "study": done.study and _study_as_json(done.study),
        "proposal": done.proposal and {"name": done.proposal.name, "changes": done.proposal.changes},
    }


def _print_changes(proposal: "ProposedRules") -> None:
    print_table(("value", "from", "to"), [(name, *values) for name, values in proposal.changes.items()])


def _review(period: "Period", day: date | None, as_json: bool) -> None:
    from tasks.track_record.reviews import review

    with working("Reviewing"):
        done = review(Home.locate(), period, now(), day)
    if as_json:
        print_json(_as_json(done))
        return
    say(f"The {period} review of {done.first} to {done.last}: {done.report}")
    say(f"Accuracy log: {done.accuracy_log}")
    for name, words in done.conclusions.items():
        say(f"{name.capitalize()}: {words.english}")
    if done.study:
        say(f"The study of {done.study.result.first} on: {done.study.result.conclusion.english} {done.study.page}")
    if done.proposal:
        _print_changes(done.proposal)
        say(f"Proposed, and not in use until: sihwang review approve {done.proposal.name}")
    elif period == "monthly":
        say("No rule set is proposed: none was shown to do better on later days by more than luck.")


@reviews.command()
def weekly(day: DateOption = None, as_json: JsonFlag = False) -> None:
    """Review the week that holds the date, by default the last finished one."""
    _review("weekly", day, as_json)


@reviews.command()
def monthly(day: DateOption = None, as_json: JsonFlag = False) -> None:
    """Review a month, study the stored bars, and try other thresholds. It may propose a rule set, and changes none."""
    _review("monthly", day, as_json)


@reviews.command()
def approve(name: Annotated[str, typer.Argument(help="As the monthly review printed it.")]) -> None:
    """Use a proposed rule set from the next run on."""
    from tasks.track_record import proposals

    home = Home.locate()
    proposal = proposals.approve(home, name)
    _print_changes(proposal)
    say(f"Later runs use {name}. Published verdicts stay as they are.")
    say(f'To go back, put rules = "{proposal.based_on}" in {home.settings_file}.')
