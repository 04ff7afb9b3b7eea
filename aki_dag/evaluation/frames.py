"""Result tables whose columns and types are the same whatever the data, even with no rows."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from aki_dag.stats.arrays import Floats

Row = Mapping[str, object]
Schema = dict[str, str]


def schema(**columns_by_kind: str) -> Schema:
    """`schema(model="text", n="count")`: columns in order, each with its kind."""
    dtypes = {"text": "str", "number": "float64", "count": "int64", "flag": "bool"}
    return {column: dtypes[kind] for column, kind in columns_by_kind.items()}


def frame(columns: Schema, rows: Iterable[Row]) -> pd.DataFrame:
    listed = list(rows)
    return pd.DataFrame(
        {column: pd.Series([row[column] for row in listed], dtype=dtype) for column, dtype in columns.items()}
    )


def rows_of(columns: Mapping[str, Floats], **shared: object) -> Iterator[Row]:
    """Named columns as rows, each of which also holds the shared values."""
    for values in zip(*columns.values(), strict=True):
        yield shared | dict(zip(columns, values, strict=True))
