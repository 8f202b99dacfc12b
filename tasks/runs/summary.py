"""What a command says when its run is over."""

from schemas.agents import DOMAIN_NAMES
from schemas.causes import cause_in_korean
from schemas.home import Home
from schemas.requests import Summary, UnitSummary
from schemas.words import Words
from tasks.report.assembly import Report
from warehouse.ledger import RunEntry


def _troubles(report: Report, model_trouble: str | None) -> list[Words]:
    found = [Words(each, cause_in_korean(each, "모델을 쓰지 못했습니다.")) for each in filter(None, [model_trouble])]
    found += [Words(each.cause, f"{each.file}에 읽지 못한 줄이 있습니다.") for each in report.header.unused]
    found += [
        Words(
            f"The {each.domain} agent raised: {cause}",
            f"{DOMAIN_NAMES[each.domain]} 에이전트: {cause_in_korean(cause)}",
        )
        for each in report.decisions.agents
        for cause in each.causes
    ]
    return found + [
        Words(f"Unit {each.id} raised: {each.failures[0]}", f"유닛 {each.id}: {cause_in_korean(each.failures[0])}")
        for each in report.units.values()
        if each.raised
    ]


def summarise(
    home: Home,
    report: Report,
    entry: RunEntry,
    changes: list[Words],
    model_trouble: str | None,
    others: list[Words],
) -> Summary:
    warnings = _troubles(report, model_trouble) + others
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
        changes=[each.english for each in changes],
        changes_korean=[each.korean for each in changes],
        calls=len(calls),
        tokens=sum(each.input_tokens + each.output_tokens for each in calls),
        cost_usd=sum(costs) if costs else None,
        warnings=[each.english for each in warnings],
        warnings_korean=list(dict.fromkeys(each.korean for each in warnings)),
    )
