"""Runs: their state and cost, each one's DAG, the health of the data, and the re-run button."""

from collections import defaultdict
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from schemas.agents import DOMAIN_NAMES
from schemas.causes import kind_of_failure
from schemas.errors import SihwangError, korean_cause_of
from schemas.mending import mending_command
from schemas.requests import Redo
from schemas.settings import load_settings
from schemas.slots import Slot
from schemas.tables import TABLES
from schemas.tables.declaration import CODE_PATTERN
from sihwang.web import graph
from sihwang.web.cached_reader import CachedReader, Reader
from sihwang.web.rendering import render
from tasks.runs.rerun import check_redo, model_for
from tasks.sources.plans import gaps
from tasks.units.needs import DECISIONS
from warehouse.batches import batches
from warehouse.queries.status import RunState, rerun_commands, stale_after
from warehouse.queries.viewer import Answered, run_steps, source_states, spending

router = APIRouter()
PER_PAGE = 30
TABLE_NAMES = gaps.KOREAN | {
    "filing_searches": "공시 조회 기록",
    "filing_texts": "공시 본문",
    "filing_terms": "공시의 조건",
    "news_searches": "뉴스 조회 기록",
    "news_bodies": "기사 본문",
    "earnings": "실적 발표",
    "consensus": "컨센서스",
    "theme_reasons": "테마 편입 사유",
    "hourly_prices": "시간별 시세",
    "headlines": "해외 뉴스",
    "us_financials": "미국 재무제표",
    "prediction_questions": "예측 시장 질문",
    "prediction_prices": "예측 시장 가격",
    "prediction_results": "예측 시장 결과",
}


@router.get("/runs")
def runs(reader: Reader, page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
    every = reader.runs()
    return render(
        "runs",
        runs=every[::-1][(page - 1) * PER_PAGE : page * PER_PAGE],
        links=[page * PER_PAGE < len(every) and f"/runs?page={page + 1}", page > 1 and f"/runs?page={page - 1}"],
        troubled=[run for run in reversed(every) if run["status"] != "OK" or run["error"]][:PER_PAGE],
        commands=rerun_commands(every)[-PER_PAGE:],
        spent={(row["date"], row["slot"]): row for row in reader.ask(spending)},
        tables={
            name: max((each.last for each in batches(reader.home, table)), default=None)
            for name, table in TABLES.items()
        },
        table_names=TABLE_NAMES,
        sources=reader.ask(source_states),
    )


def _find(reader: CachedReader, day: date, slot: Slot) -> RunState:
    for run in reader.runs():
        if (run["date"], run["slot"]) == (day, slot):
            return run
    raise HTTPException(404, f"{day} {slot.korean} 실행은 없습니다.")


def _agent_step(domain: str, title: str, answers: list[Answered], errors: list[str]) -> dict[str, Any]:
    authors = {row["author"] for row in answers}
    return {
        "id": domain,
        "label": title,
        "title": f"{title} 에이전트 ({len(answers)}종목)",
        "needs": [],
        "status": "PARTIAL" if errors or "fallback" in authors else "OK" if answers else "SKIP",
        "author": next((each for each in ("fallback", "model", "rule") if each in authors), "code"),
        "attempts": max((row["attempts"] for row in answers), default=0),
        "failures": errors + [f"{row['code']}, {failure}" for row in answers for failure in row["failures"]],
    }


def _failures_by_cause(steps: list[dict[str, Any]]) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each cause with its steps' titles and lines, the commonest first."""
    found = defaultdict(list)
    for step in steps:
        for line in step["failures"]:
            found[kind_of_failure(line)].append((step["title"], line))
    return sorted(found.items(), key=lambda each: -len(each[1]))


def _obstacle(reader: CachedReader, run: RunState) -> str | None:
    """Why a re-run from here would be refused."""
    if not run["analyst"]:
        return f"발행된 판이 없어 다시 돌릴 수 없습니다. {mending_command(run['date'], run['slot'], published=False)}"
    try:
        model_for(run["analyst"], load_settings(reader.home).llm, None)
    except SihwangError as error:
        return korean_cause_of(error)
    return None


@router.get("/runs/{day}/{slot}")
def run(request: Request, reader: Reader, day: date, slot: Slot) -> Response:
    current = _find(reader, day, slot)
    stored = reader.ask(run_steps, day, slot, current["revision"])
    units, answers = stored["units"], stored["answers"]
    raised = {row["id"]: row["failures"] for row in units if row["id"] in DOMAIN_NAMES}
    units = [row for row in units if row["id"] not in raised]
    agents = [
        _agent_step(domain, title, [row for row in answers if row["domain"] == domain], raised.get(domain, []))
        for domain, title in DOMAIN_NAMES.items()
    ]
    synthesis = {
        "id": DECISIONS.id,
        "label": "종합 판정",
        "title": "종합 판정",
        "needs": list(DOMAIN_NAMES),
        "status": "OK",
    }
    steps = [*agents, *({**row, "label": row["id"], "title": f"{row['id']}. {row['title']}"} for row in units)]
    nodes: list[dict[str, Any]] = [*steps, synthesis] if units else []
    return render(
        "run",
        run=current,
        steps=steps if units else [],
        nodes=nodes,
        failures=_failures_by_cause(steps),
        causes=_failures_by_cause([step for step in steps if step["status"] == "PARTIAL"]),
        obstacle=_obstacle(reader, current),
        goes_stale=stale_after(reader.runs(), current),
        command=mending_command(day, slot, published=current["status"] == "PARTIAL"),
        layout=graph.lay_out({each["id"]: each["needs"] for each in nodes}),
        graph=graph,
        spent={row["job"]: row for row in reader.ask(spending, day, slot)},
        revisions=[row for row in reader.revisions() if (row["date"], row["slot"]) == (day, slot)],
        running=request.app.state.reruns.running,
    )


@router.post("/runs/{day}/{slot}/rerun")
def start_rerun(
    request: Request,
    reader: Reader,
    day: date,
    slot: Slot,
    unit: Annotated[str | None, Query(min_length=1, max_length=20)] = None,
    code: Annotated[str | None, Query(pattern=CODE_PATTERN)] = None,
    seen: int | None = None,
) -> Response:
    """`seen` is the revision that the button's page showed."""
    check_redo(slot, Redo(unit=unit, code=code, failed=unit is None))
    current = _find(reader, day, slot)
    if unit is None and current["status"] == "OK":
        raise HTTPException(409, "이 실행은 이미 정상이라 다시 돌릴 것이 없습니다.")
    if seen not in (None, current["revision"]):
        raise HTTPException(409, f"그사이 {current['revision']}판이 나왔습니다. 실행 화면을 새로 고친 뒤 누르세요.")
    if obstacle := _obstacle(reader, current):
        raise HTTPException(409, obstacle)
    if not (rerun := request.app.state.reruns.start(day, slot, unit, code)):
        raise HTTPException(409, "다른 재실행이 진행 중입니다. 끝난 뒤에 다시 누르세요.")
    return RedirectResponse(f"/reruns/{rerun.id}", 303)


@router.get("/reruns/{rerun_id}")
def rerun(request: Request, rerun_id: str) -> Response:
    if not (found := request.app.state.reruns.find(rerun_id)):
        raise HTTPException(404, "이 뷰어가 시작한 재실행이 아닙니다. 결과는 실행 화면에 있습니다.")
    return render("rerun", it=found, running=found.running)
