"""The whole track record: live, replay and hindsight days, each judged on its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import pairwise

from schemas.home import Home
from schemas.mending import stale_command
from schemas.words import Words
from tasks.inference import Standing, judge
from tasks.track_record.evidence import Evidence, gather
from tasks.track_record.paper import against_luck, paper_book
from tasks.track_record.questions import Questions
from tasks.track_record.shapes import SECTIONS, RecordSection, SectionName, TrackRecord
from warehouse.queries.published import PublishedRun

_NOTHING = Words("Nothing yet.", "아직 기록이 없습니다.")
_HINDSIGHT = Words(
    "Not evidence of skill, whatever the figures: these days used themes that were drawn up later.",
    "수치와 무관하게 실력의 근거가 아닙니다. 나중에 만들어진 테마 구성을 쓴 날들입니다.",
)
_REPLAYED = Words(
    "Replays were run after the fact, on data as it was later stored. Only live days could have been traded.",
    "리플레이는 나중에 저장된 자료로 사후에 돌린 결과입니다. 실제로 매매할 수 있었던 것은 라이브뿐입니다.",
)
_MODEL_MAY_REMEMBER = Words(
    "A model answered on some of these days, and its training may have covered them.",
    "일부 날짜는 모델이 답했으며, 모델이 그 기간을 이미 학습했을 수 있습니다.",
)
_MIXED = Words(
    "These days were judged by more than one analyst or rule set. Narrow the range to see one alone.",
    "둘 이상의 분석가 또는 규칙 세트가 섞인 기록입니다.",
)


def _conclusion(name: SectionName, standings: list[Standing]) -> Words:
    counts = Counter(standings)
    tested, better, worse = len(standings) - counts["too_few"], counts["better"], counts["worse"]
    if name == "hindsight":
        return _HINDSIGHT
    if not tested:
        return Words(
            "The sample is too small to tell skill from luck.", "표본이 너무 작아 실력과 운을 가릴 수 없습니다."
        )
    return Words(
        f"{'Some results beat luck' if better else 'No evidence of skill'}. Comparisons better than luck: {better}, "
        f"worse: {worse}, within luck: {tested - better - worse}, too small a sample: {counts['too_few']}.",
        f"{'일부 결과가 운을 넘었습니다' if better else '실력의 근거가 없습니다'}. 운보다 나은 비교 {better}개, "
        f"못한 비교 {worse}개, 운의 범위 {tested - better - worse}개, 표본 부족 {counts['too_few']}개입니다.",
    )


def stale_run(evidence: Evidence) -> PublishedRun | None:
    """The first replay, from this section's start to the range's end, not begun on the book that the last one left."""
    start = evidence.chain.index(next(run for run in evidence.runs if run.book == evidence.chain[0].book))
    links = pairwise(run for run in evidence.chain[start:] if run.day <= evidence.last)
    return next((run for before, run in links if run.book == "replay" and run.started_from != before.ended_with), None)


def _stale_note(stale: PublishedRun, chain: list[PublishedRun]) -> Words:
    since = chain[chain.index(stale) :]
    hindsight, analysts = any(run.hindsight for run in since), (run.analyst for run in since)
    command = f"`{stale_command(stale.day, chain[-1].day, hindsight=hindsight, analysts=analysts)}`"
    return Words(
        f"No paper book: the replays from {stale.day} do not follow from the runs before them. Run {command}.",
        f"{stale.day}부터의 리플레이가 앞선 실행과 이어지지 않아 모의 계좌를 뺐습니다. {command} 명령으로 복구합니다.",
    )


def _section(evidence: Evidence) -> RecordSection:
    name, questions, stale = evidence.name, Questions(evidence), stale_run(evidence)
    answers = (
        questions.calls(),
        questions.verdicts(),
        questions.ladder(),
        questions.domains(),
        questions.vetoes(),
        questions.calibration(),
        questions.duels(),
    )
    paper = None if stale else paper_book(evidence)
    asked = questions.asked + ([against_luck(paper)] if paper else [])
    judge(asked, hindsight=name == "hindsight")
    paper = paper and replace(paper, standing=asked[-1].standing)
    analysts = sorted({run.analyst for run in evidence.runs})
    rule_sets = sorted({f"{run.rules} {run.rules_hash}" for run in evidence.runs})
    notes = [_REPLAYED] * (name == "replay") + [_MODEL_MAY_REMEMBER] * (name != "live" and analysts != ["rule"])
    notes += [_MIXED] * (len(analysts) > 1 or len(rule_sets) > 1)
    notes += [_stale_note(stale, evidence.chain)] if stale else []
    conclusion = _conclusion(name, [each.standing for each in asked])
    opens = evidence.opens
    return RecordSection(name, len(opens), opens[0], opens[-1], analysts, rule_sets, conclusion, notes, *answers, paper)


def _empty(name: SectionName) -> RecordSection:
    return RecordSection(name, 0, None, None, [], [], _NOTHING, [], [], [], [], [], [], [], [], None)


def record_of(gathered: Sequence[Evidence]) -> TrackRecord:
    found = {evidence.name: _section(evidence) for evidence in gathered}
    through = gathered[0].outcomes.through if gathered else None
    return TrackRecord(through, *(found.get(name) or _empty(name) for name in SECTIONS))


def track_record(home: Home, now: datetime, first: date | None = None, last: date | None = None) -> TrackRecord:
    """Of the calls made for opens from `first` to `last`. It only reads, so it works while a run writes."""
    return record_of(gather(home, now, first, last))
