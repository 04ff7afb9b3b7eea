"""The step that evaluates frozen predictions. It loads no model, so it cannot refit one."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from aki_dag.config import Dataset
from aki_dag.errors import AkiError
from aki_dag.hashing import digest
from aki_dag.pipeline.prediction_steps import VersionStep
from aki_dag.pipeline.study_step import code_of
from aki_dag.studies.study import Study
from aki_dag.warehouse.store import Stamp

if TYPE_CHECKING:
    import pandas as pd

    from aki_dag.pipeline.runner import Pipeline

HEADLINE_METRICS = ("auroc", "average_precision", "brier", "calibration_slope")


class AuditStep(VersionStep):
    role = "audit"
    reads = ("predictions", "outcomes", "features", "subsets", "shap")
    description = (
        "Every metric with its interval, for each model, split and subset, and the tables behind the report's figures. "
        "It checks the predictions' hashes first, and refits nothing."
    )

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.other_tables = [self.table(name) for name in (*study.results, "all_audits") if name != self.role]

    def method(self, pipeline: "Pipeline", source: str) -> dict[str, str]:
        names = [self.table(name) for name in ("seed", *self.study.audit_parameters.model_fields)]
        return {
            "its code": code_of("stats/*.py", "evaluation/*.py", also=[self.study.file("evaluate")]),
            **{f"the parameter {name}": digest(pipeline.values[name]) for name in names},
        }

    def files(self, pipeline: "Pipeline", dataset: Dataset, receipt: Stamp) -> Sequence[Path]:
        version = str(receipt.details["version"])
        return [pipeline.store.path(self.table(name), dataset.name, version) for name in self.study.results]

    def labelled_predictions(self, pipeline: "Pipeline", dataset: Dataset) -> "pd.DataFrame":
        """The current version's predictions with today's labels. Of another dataset, only the external ones."""
        version = self.version(pipeline)
        if not self.follows(pipeline, version, dataset, "outcomes"):
            raise AkiError(
                f"{self.table('outcomes')} of {dataset.name} was built under another protocol than {version.name}, so "
                f"it cannot audit that version. `aki run {self.study.name}` trains a new one."
            )
        labels = self._labels(pipeline, dataset)
        batches = self.ledger(pipeline, dataset).read()
        assert batches is not None, "the predictions step always leaves a batch"
        order = {name: position for position, name in enumerate(version.manifest["models"])}
        rows: pd.DataFrame = (
            batches.drop_columns(["dataset", "version", "feature_hash"]).sort_by("point_id").to_pandas()
        )
        if dataset.name != version.manifest["develop_on"]:
            rows = rows[rows["split"] == "external"]
        rows = rows.sort_values("model", key=lambda names: names.map(order), kind="stable")
        return rows.assign(label=rows["point_id"].map(labels).astype(float)).reset_index(drop=True)

    def _labels(self, pipeline: "Pipeline", dataset: Dataset) -> "pd.Series[float]":
        return pipeline.read(self.table("outcomes"), dataset).set_index("point_id")["label"].astype(float)

    def build(self, pipeline: "Pipeline", dataset: Dataset, stamp: Stamp) -> None:
        from aki_dag.evaluation.evidence import Evidence

        @cache
        def table(name: str) -> "pd.DataFrame":
            return pipeline.read(self.table(name), dataset)

        version = self.version(pipeline)
        predictions, labels = self.labelled_predictions(pipeline, dataset), self._labels(pipeline, dataset)
        parameters = pipeline.config.studies[self.study.name]
        evidence = Evidence(predictions, table, _hospitals(pipeline, dataset, table("features")))
        results = self.study.module("evaluate").evaluate(evidence, parameters)
        outcomes_hash = digest([labels.index.tolist(), labels.fillna(-1).tolist()])
        results[self.role] = results[self.role].assign(outcomes_hash=outcomes_hash)
        for name, frame in results.items():
            pipeline.store.write(self.table(name), dataset.name, version.name, frame)

        audit = results[self.role]
        headline = audit[
            (audit["model"] == version.manifest["selected"])
            & (audit["subset"] == "all")
            & audit["split"].isin(["test", "external"])
            & audit["metric"].isin(HEADLINE_METRICS)
            & audit["estimate"].notna()
        ]
        metrics = dict(zip(headline["metric"], headline["estimate"].tolist(), strict=True))
        self.sign(pipeline, dataset, (), outcomes_hash=outcomes_hash, **metrics)


def _hospitals(pipeline: "Pipeline", dataset: Dataset, points: "pd.DataFrame") -> "pd.Series":
    """The admissions are upstream of every study's features, so the audit's freshness covers them."""
    of_admission = pipeline.read("core.admissions", dataset).set_index("admission_id")["hospital_id"]
    return points["admission_id"].map(of_admission.convert_dtypes()).set_axis(points["point_id"])
