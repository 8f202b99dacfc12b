"""What a command says when its run is over."""

from schemas.home import Home
from schemas.requests import Summary, UnitSummary
from tasks.report.assembly import Report
from warehouse.ledger import RunEntry


def _errors(report: Report) -> list[str]:
    agents = [f"The {each.domain} agent raised: {cause}" for each in report.decisions.agents for cause in each.causes]
    return agents + [f"Unit {each.id} raised: {each.failures[0]}" for each in report.units.values() if each.raised]


def summarise(home: Home, report: Report, entry: RunEntry, changes: list[str], warnings: list[str]) -> Summary:
    context = report.context
    calls = [each for each in report.attempts if each.called]
    costs = [each.cost_usd for each in calls if each.cost_usd is not None]
    return Summary(
        date=context.day,
        slot=context.slot,
        status=report.status,
        report=home.report(context.day, context.slot),
        units=[UnitSummary(id=unit, status=each.status, attempts=each.attempts) for unit, each in report.units.items()],
        revision=entry.revision,
        live=entry.live,
        verdicts={str(call): count for call, count in report.header.counts.items()},
        actions=report.header.actions,
        gaps=[gap.english for gap in report.header.gaps],
        lost=report.header.lost,
        failed_agents=[
            f"{code} {each.domain}" for each in report.decisions.agents for code in (*each.stood_in, *each.raised)
        ],
        changes=changes,
        calls=len(calls),
        tokens=sum(each.input_tokens + each.output_tokens for each in calls),
        cost_usd=sum(costs) if costs else None,
        warnings=[*warnings, *(line.cause for line in report.header.unused), *_errors(report)],
    )
