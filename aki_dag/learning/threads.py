"""Runs fits and predictions side by side without letting the number of cores reach a result."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Each item gets one thread: a sum that is split over threads differs in its last digits."""
    libraries = ThreadpoolController()

    def alone(item: _Item) -> _Result:
        # OpenMP's limit belongs to the calling thread, and BLAS's to the process.
        libraries.limit(limits=1, user_api="openmp")
        return work(item)

    with libraries.limit(limits=1, user_api="blas"), ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(alone, items))
