"""Runs a `@by_patient` query on a few patients at a time, so that its memory does not grow with the dataset."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import ceil
from pathlib import Path

import pyarrow.parquet as pq

from aki_dag.warehouse.catalog import Query
from aki_dag.warehouse.engine import PARQUET_OPTIONS, Engine, literal, parquet

ROWS_PER_SLICE = 1_000_000
"""Input rows, over all of a query's tables."""


@contextmanager
def selecting(engine: Engine, query: Query, inputs: Mapping[str, Path]) -> Iterator[str]:
    """A SELECT that gives the query's rows from these published files."""
    for table, path in inputs.items():
        engine.attach(table, path)
    select = engine.prepare(query)
    files = {table: pq.read_metadata(path) for table, path in inputs.items()}
    sizes = {table: file.num_rows for table, file in files.items() if "patient_id" in file.schema.names}
    slices = ceil(sum(sizes.values()) / ROWS_PER_SLICE)
    if slices <= 1 or not query.file.is_marked("by_patient"):
        yield select
        return
    with tempfile.TemporaryDirectory(dir=engine.spill) as scratch:
        # Each input is dealt out once. Filtering it afresh for every slice would take quadratic time.
        for table in sizes:
            engine.db.execute(f"""
                COPY (SELECT *, hash(patient_id) % {slices} AS slice FROM {table})
                TO {literal(Path(scratch, table))} ({PARQUET_OPTIONS}, PARTITION_BY slice, ROW_GROUP_SIZE 32768)
            """)
        results = [Path(scratch, f"{number}.parquet") for number in range(slices)]
        for number, result in enumerate(results):
            for table in sizes:
                dealt = sorted(Path(scratch, table, f"slice={number}").glob("*.parquet"))
                nothing = f"SELECT * EXCLUDE (dataset) FROM {parquet([inputs[table]])} LIMIT 0"
                engine.define(table, f"FROM {parquet(dealt)}" if dealt else nothing, "VIEW")
            engine.db.execute(f"COPY ({select}) TO {literal(result)} ({PARQUET_OPTIONS})")
        yield f"FROM {parquet(results)}"
