"""The model's settings, through the real commands."""

from tests.support.model_providers import deepseek, mode_of
from tests.support.model_server import ModelServer


def test_a_backfill_sends_the_files_extra_fields_and_finds_the_output_mode_once(small_home, small_market, command):
    with ModelServer(deepseek) as server:
        small_home.settings_file.write_text(
            f'[llm]\nmodel = "m"\nbase_url = "{server.url}"\nconcurrency = 1\n'
            'extra_body = {thinking = {type = "disabled"}}\n',
            encoding="utf-8",
        )
        command("backfill", small_market.days[-2], small_market.days[-1], "--slot", "morning", "--llm", "--offline")
    first, *later = map(mode_of, server.requests)
    assert (first, set(later)) == ("json_schema", {"json_object"})
    assert len(later) >= 2
    assert all(each.body["thinking"] == {"type": "disabled"} for each in server.requests)
