"""A table of the lake in SQL. A notebook keeps the view for months, so it finds the files through the manifest."""

import glob
import json

from schemas.home import Home
from schemas.tables.declaration import Kind, Table
from warehouse.batches import EMPTY_FILE, LINGER_SECONDS, MEND, manifest_path

_TYPES = {
    Kind.DATE: "DATE",
    Kind.TIMESTAMP: "TIMESTAMPTZ",
    Kind.TEXT: "VARCHAR",
    Kind.INTEGER: "BIGINT",
    Kind.NUMBER: "DOUBLE",
}
_STAMPS = {
    "available_at": "TIMESTAMPTZ",
    "fetched_at": "TIMESTAMPTZ",
    "batch": "BIGINT",
    "source": "VARCHAR",
    "provisional": "BOOLEAN",
    "correction": "BOOLEAN",
}
_ENTRY = {
    "table": "VARCHAR",
    "name": "VARCHAR",
    "folded": "BOOLEAN",
    "replaced": "JSON",
    "since": "DOUBLE",
    "until": "DOUBLE",
}


def literal(value: object) -> str:
    """Text for SQL. Binding a parameter instead would import pandas, which doubles a quick command's time."""
    return "'" + str(value).replace("'", "''") + "'"


def _counting(home: Home, table: Table, pattern: str) -> str:
    """The files that counted when the query began, which is before it listed the folder."""
    source = manifest_path(home)
    text = f"coalesce(nullif(max(content), ''), error({literal(f'{source} is missing or empty. {MEND}')}))"
    entries = f"unnest(from_json({text}, {literal(json.dumps({'files': [_ENTRY]}))}).files, recursive := true)"
    newest = "max(greatest(since, until)) OVER ()"
    began = f"CASE WHEN {newest} > epoch(now()) + {LINGER_SECONDS // 2} THEN {newest} ELSE epoch(now()) END"
    missing = f"error({literal(home.lake / table.name)} || '/' || name || {literal(f' is missing. {MEND}')})"
    return (
        f"SELECT coalesce(file, {missing}) AS file, folded FROM ("
        f"SELECT name, folded FROM (SELECT *, {began} AS began "
        f"FROM (SELECT {entries} FROM read_text({literal(glob.escape(source.as_posix()))}))) "
        f'WHERE "table" = {literal(table.name)} AND replaced IS NULL '
        "AND coalesce(since <= began, true) AND coalesce(began < until, true) "
        f"UNION ALL SELECT {literal(EMPTY_FILE)}, false"
        f") LEFT JOIN glob({pattern}) ON parse_filename(file) = name"
    )


def current_rows(home: Home, table: Table) -> str:
    """Given the columns, DuckDB opens only the files that count, so the others may be deleted while it reads."""
    pattern = literal(f"{glob.escape((home.lake / table.name).as_posix())}/*.parquet")
    types = {column.name: _TYPES[column.kind] for column in table.columns} | _STAMPS
    columns = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}" for name, kind in types.items()
    )
    rows = f"FROM read_parquet({pattern}, hive_partitioning = false, schema = MAP {{{columns}}})"
    by = (table.dated_by,) if table.revised == "by_snapshot" else table.key
    same = " AND ".join(f'later."{name}" = stored."{name}"' for name in by)
    return (
        f"WITH counting AS MATERIALIZED ({_counting(home, table, pattern)}) "
        f"SELECT * EXCLUDE (correction) FROM ({rows} WHERE filename IN (SELECT file FROM counting)) stored "
        f"ANTI JOIN ({rows} WHERE correction AND filename IN (SELECT file FROM counting WHERE NOT folded)) later "
        f"ON {same} AND later.batch > stored.batch"
    )
