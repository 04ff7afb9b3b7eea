"""aki sql"""

import csv
import sys
from collections.abc import Iterator
from typing import Any

import duckdb

from aki_dag.api import connect
from aki_dag.errors import AkiError
from aki_dag.spreadsheet import as_text

SHOWN_ROWS = 100


def sql(query: str, as_csv: bool) -> None:
    with connect() as db:
        db.execute("SET enable_progress_bar = false")
        try:
            result = db.sql(query)
            if result is None:
                return
            if as_csv:
                writer = csv.writer(sys.stdout, lineterminator="\n")
                writer.writerow(map(as_text, result.columns))
                writer.writerows(map(as_text, row) for row in _rows(result))
            else:
                result.show(max_rows=SHOWN_ROWS, max_width=None if sys.stdout.isatty() else 10_000)
        except duckdb.CatalogException as error:
            raise AkiError(f"{error}\nA table appears once it is built: `aki status` lists them.") from None
        except duckdb.Error as error:
            raise AkiError(str(error)) from None


def _rows(result: duckdb.DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    while rows := result.fetchmany(10_000):
        yield from rows
