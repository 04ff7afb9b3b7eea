"""One target's results, in the form that the shared sections of a report expect of a study."""

from dataclasses import replace

import pandas as pd

from aki_dag.report.inputs import DatasetResults, ReportInputs
from aki_dag.report.results import Results
from aki_dag.report.targets import narrowed
from aki_dag.studies.hourly.models import selected

NAMES = {"any": "Any AKI", "severe": "Severe AKI"}
UNIT = "encounters"


def of_target(inputs: ReportInputs, dataset: DatasetResults, split: str, target: str) -> Results:
    """Only that target's models and rows. Its name is the result's `topic`."""

    def table(name: str) -> pd.DataFrame:
        return dataset.table(f"{name}_before_onset" if name == f"{inputs.study}.shap" else name)

    return narrowed(Results(inputs, replace(dataset, table=table), split, unit=UNIT), target, selected(target))
