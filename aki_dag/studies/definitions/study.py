"""The definitions study, as the pipeline sees it."""

from aki_dag.studies.definitions.parameters import CELLS, AuditParameters, DefinitionsParameters, TrainingParameters
from aki_dag.studies.definitions.results import TABLES
from aki_dag.studies.study import Study

DEFINITIONS = Study(
    name="definitions",
    question="How much do prognosis and prediction depend on what “AKI” means?",
    parameters=DefinitionsParameters,
    training_parameters=TrainingParameters,
    audit_parameters=AuditParameters,
    results=TABLES,
    unit="admission_id",
    trains_on=("admissions", "labels", "grid"),
    audits_with=("admissions", "labels", "grid", "alerts", "trajectories"),
    explains="alerts",
    sweep_cells=CELLS,
)
