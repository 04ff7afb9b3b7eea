"""Sums over resamples, by matrix products in which no addition rounds.

BLAS adds in an order that depends on the matrix's shape and on the thread count. Counts are whole numbers, so with
values on a coarse enough binary grid every partial sum is exact, and the order cannot matter.
"""

import numpy as np

from aki_dag.stats.arrays import Counts, Floats


def on_grid(columns: Floats, most_rows: int) -> Floats:
    """Round each column so that any sum of up to `most_rows` of its values is exact."""
    _, exponent = np.frexp(np.abs(columns).max(axis=0, initial=0) * most_rows)
    rounded: Floats = np.ldexp(np.rint(np.ldexp(columns, 52 - exponent)), exponent - 52)
    return rounded


class ColumnSums:
    """Each column's total in each resample. What the grid rounds off is summed too, on a finer grid."""

    def __init__(self, columns: Floats, most_rows: int) -> None:
        coarse = on_grid(columns, most_rows)
        fine = on_grid(columns - coarse, most_rows)
        self._width = columns.shape[1]
        self._inexact = np.flatnonzero(fine.any(axis=0))
        self._parts = np.hstack([coarse, fine[:, self._inexact]])

    def __call__(self, counts: Counts) -> Floats:
        sums = counts.astype(np.float64) @ self._parts
        sums[:, self._inexact] += sums[:, self._width :]
        return sums[:, : self._width]
