"""The hourly study, as the pipeline sees it."""

from aki_dag.studies.hourly.parameters import TARGETS, AuditParameters, HourlyParameters, TrainingParameters
from aki_dag.studies.hourly.results import TABLES
from aki_dag.studies.study import Study

HOURLY = Study(
    name="hourly",
    question="Hour by hour, is this ICU patient about to develop acute kidney injury?",
    parameters=HourlyParameters,
    training_parameters=TrainingParameters,
    audit_parameters=AuditParameters,
    results=TABLES,
    targets=TARGETS,
    trains_on=("onsets",),
    audits_with=("onsets", "course"),
    reads_in_parts=True,
)
