"""Rows that say the same thing twice, or different things of one moment."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def number_alike(columns: Iterable[pa.Array], rows: int) -> NDArray[np.int64]:
    """Rows get the same number if they are equal in all columns. Numbers rise from 0 in order of appearance."""
    numbers = np.zeros(rows, np.int64)
    for column in columns:
        if column.null_count < rows:
            codes = _codes(column)
            kinds = int(codes.max()) + 1
            if (int(numbers.max()) + 1) * kinds > np.iinfo(np.int64).max:
                numbers = _codes(pa.array(numbers))
            numbers = numbers * kinds + codes
    return _codes(pa.array(numbers))


def first_rows(numbers: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each of the numbers of `number_alike` first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def has_rival_creatinine(measurements: pa.Table) -> pa.Array:
    """Whether a row's creatinine differs from another of the same patient and time."""
    is_result = measurements["creatinine"].is_valid().to_numpy()
    results = measurements.select(["series_id", "occurred_at", "creatinine"]).filter(is_result)
    patients, times, values = (column.combine_chunks() for column in results.columns)
    moments, creatinine = number_alike([patients, times], len(results)), values.to_numpy()
    is_rival = np.zeros(len(measurements), bool)
    is_rival[is_result] = np.isin(moments, moments[creatinine != creatinine[first_rows(moments)][moments]])
    return pa.array(is_rival)


def _codes(column: pa.Array) -> NDArray[np.int64]:
    return np.asarray(column.dictionary_encode(null_encoding="encode").indices, np.int64)
