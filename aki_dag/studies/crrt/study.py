"""The crrt study, as the pipeline sees it."""

from aki_dag.studies.crrt.parameters import AuditParameters, CrrtParameters, TrainingParameters
from aki_dag.studies.crrt.results import TABLES
from aki_dag.studies.study import Study

CRRT = Study(
    name="crrt",
    question="Will a septic patient with acute kidney injury start continuous dialysis?",
    parameters=CrrtParameters,
    training_parameters=TrainingParameters,
    audit_parameters=AuditParameters,
    results=TABLES,
)
