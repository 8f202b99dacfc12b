import pytest

from tasks.news import events, kept_events
from tasks.news.events import READ, read_event
from tasks.news.kept_events import events_kept_in
from tasks.news.subjects import StorySubject

FIRE = StorySubject("000010", "Ⓒ 공장 화재로 생산 중단", is_counterparty=False)


@pytest.mark.parametrize("mishap", [None, "damaged", "other rules"])
def test_a_later_run_reads_a_story_again_only_if_what_was_kept_cannot_be_trusted(tmp_path, monkeypatch, mishap):
    READ.clear()
    with events_kept_in(tmp_path):
        first = read_event(FIRE)
    READ.clear()
    if mishap == "damaged":
        [path] = tmp_path.iterdir()
        path.write_bytes(path.read_bytes().replace(b"accident", b"Accident"))
    if mishap == "other rules":
        monkeypatch.setattr(kept_events, "_recipe", lambda: b"later")
    asked, by_rules = [], events.by_rules
    monkeypatch.setattr(events, "by_rules", lambda subject: asked.append(subject) or by_rules(subject))
    with events_kept_in(tmp_path):
        assert read_event(FIRE) == first and first.kind == "accident"
        assert asked == [FIRE] * bool(mishap)
        assert read_event(FIRE._replace(is_counterparty=True)).tone == "neutral"
