"""The studies that ship with aki-dag."""

from aki_dag.errors import AkiError, suggestion
from aki_dag.studies.crrt.study import CRRT
from aki_dag.studies.definitions.study import DEFINITIONS
from aki_dag.studies.emergency.study import EMERGENCY
from aki_dag.studies.hourly.study import HOURLY
from aki_dag.studies.landmark.study import LANDMARK
from aki_dag.studies.study import Study

STUDIES = {study.name: study for study in (LANDMARK, CRRT, HOURLY, EMERGENCY, DEFINITIONS)}


def study_named(name: str) -> Study:
    if name not in STUDIES:
        raise AkiError(f"There is no study {name}.{suggestion(name, STUDIES)}")
    return STUDIES[name]
