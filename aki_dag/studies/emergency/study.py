"""The emergency study, as the pipeline sees it."""

from aki_dag.studies.emergency.parameters import TARGETS, AuditParameters, EmergencyParameters, TrainingParameters
from aki_dag.studies.emergency.results import TABLES
from aki_dag.studies.study import Study

EMERGENCY = Study(
    name="emergency",
    question="Will AKI be new or worse within 72 hours of leaving the emergency department?",
    parameters=EmergencyParameters,
    training_parameters=TrainingParameters,
    audit_parameters=AuditParameters,
    results=TABLES,
    targets=TARGETS,
    reads_in_parts=True,
)
