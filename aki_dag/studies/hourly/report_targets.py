"""One target's results, in the form that the shared sections of a report expect of a study."""

from dataclasses import replace

import pandas as pd

from aki_dag.report.inputs import DatasetResults, ReportInputs
from aki_dag.report.results import Results
from aki_dag.studies.hourly.models import models, selected

NAMES = {"any": "Any AKI", "severe": "Severe AKI"}
UNIT = "encounters"


def of_target(inputs: ReportInputs, dataset: DatasetResults, split: str, target: str) -> Results:
    """Only that target's models and rows. Its name is the result's `topic`."""

    def table(name: str) -> pd.DataFrame:
        rows = dataset.table(f"{name}_before_onset" if name == f"{inputs.study}.shap" else name)
        return rows[rows["target"] == target] if "target" in rows else rows

    frozen = {name: inputs.manifest["models"][name] for name in models(target)}
    narrowed = replace(inputs, manifest={**inputs.manifest, "selected": selected(target), "models": frozen})
    return Results(narrowed, replace(dataset, table=table), split, topic=target, unit=UNIT)
