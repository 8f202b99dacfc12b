import ast
import re
from pathlib import Path

import pytest

from warehouse import database, rows

ROOT = Path(__file__).parents[2]
SQL = re.compile(r"\b(SELECT|WHERE|JOIN|INSERT INTO|GROUP BY|ORDER BY) |\bFROM ([a-z(]|$)")
ADDED_BY_THE_LEDGER = {*rows.RunKey.__annotations__, "live", "published_at"}


def sql_in(source):
    """The strings, other than docstrings, that hold SQL."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [text for text in texts if isinstance(text, str) and SQL.search(text)]


def test_sql_is_written_only_in_the_warehouse():
    assert sql_in((ROOT / "warehouse" / "ledger.py").read_bytes())
    files = (path for package in ("sihwang", "flows", "tasks", "schemas") for path in (ROOT / package).rglob("*.py"))
    on_prefects_own_database = ROOT / "flows" / "server" / "process.py"
    assert {path for path in files if sql_in(path.read_bytes())} == {on_prefects_own_database}


@pytest.mark.parametrize(
    ("table", "row_type"),
    [
        ("all_runs", rows.RunRow),
        ("all_units", rows.UnitRow),
        ("all_agent_results", rows.AgentRow),
        ("all_verdicts", rows.VerdictRow),
        ("all_limit_ups", rows.LimitUpRow),
        ("all_themes", rows.ThemeRow),
    ],
)
def test_a_row_type_has_the_columns_of_its_table(home, table, row_type):
    with database.opened(home) as db:
        columns = {name for name, *_ in db.tuples(f"DESCRIBE {table}")}
    assert columns - ADDED_BY_THE_LEDGER == set(row_type.__annotations__)
