"""KDIGO stages for a pandas DataFrame."""

import numpy as np
import pandas as pd
import pyarrow as pa

from aki_dag.errors import AkiError
from aki_dag.ingest.sheet import Sheet, name_key
from aki_dag.staging.columns import RESULTS
from aki_dag.staging.options import StagingOptions
from aki_dag.staging.stages import stage_sheet


def stage_kdigo(frame: pd.DataFrame, **options: object) -> pd.DataFrame:
    """A copy of `frame` with `creatinine_stage`, `urine_stage`, `stage` and `reason`; missing where not assessable.

    The frame has `patient_id`, `time`, and any of `creatinine`, `urine_ml`, `weight_kg` and `dialysis`, in any row
    order. The options are those of `aki kdigo`, and every KDIGO parameter:

        stage_kdigo(frame, columns={"time": "charttime"}, creatinine_unit="umol/L", urine_rule="every_hour")

    Raises AkiError with every problem that the frame has. Its row numbers are positions, from 0.
    """
    if not isinstance(frame, pd.DataFrame):
        raise AkiError(f"stage_kdigo takes a pandas DataFrame, not {type(frame).__name__}.")
    settings = StagingOptions.checked(options, _keyword)
    filled = np.flatnonzero(frame.notna().any(axis="columns"))
    header = [str(title) for title in frame.columns]
    read = set(map(name_key, settings.column_names.values()))
    columns = [
        _as_arrow(frame.iloc[filled, position]) if name_key(title) in read else pa.nulls(len(filled))
        for position, title in enumerate(header)
    ]
    stages = stage_sheet(Sheet(header, columns, filled.tolist()), settings, "The frame", _keyword, "row")
    results = stages.to_pandas(types_mapper={pa.int32(): pd.Int64Dtype()}.get)
    results = results.set_axis(filled).reindex(range(len(frame)))
    return frame.assign(**{name: results[name].array for name in RESULTS})


def _keyword(option: str) -> str:
    return f"the argument {option}"


def _as_arrow(column: pd.Series) -> pa.Array:
    """Anything but numbers and times is read as a file's text would be."""
    typed = column if column.dtype.kind in "iufM" else column.astype("string")
    return pa.table({"cells": pa.array(typed, from_pandas=True)})["cells"].combine_chunks()
