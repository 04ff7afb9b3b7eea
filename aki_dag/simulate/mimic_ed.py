"""Writes emergency visits as MIMIC-IV-ED does. Their laboratory results and admissions go to the hospital tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aki_dag.simulate import mimic_hosp as hosp
from aki_dag.simulate import mimic_layout as layout
from aki_dag.simulate.columns import Array
from aki_dag.simulate.emergency_records import COMPLAINTS, Arrivals, Emergency
from aki_dag.simulate.files import Part, pick


def _ed(arrivals: Arrivals, table: str, visit: Array, **columns: Any) -> Part:
    ids = {"subject_id": arrivals.patient_id[visit], "stay_id": arrivals.visit_id[visit]}
    return Part(f"ed/{table}.csv.gz", visit, **ids | columns)


def parts(emergency: Emergency) -> Iterator[Part]:
    arrivals, stays = emergency.encounters, emergency.stays
    everyone, admitted = np.arange(len(arrivals.patient)), ~np.isnan(stays.start)
    yield from hosp.people(arrivals, stays)
    yield from hosp.labs(arrivals, stays, emergency.labs)
    yield from hosp.labs(arrivals, stays, {"creatinine": emergency.other_creatinines})
    yield from hosp.diagnoses(arrivals, {name: visit[admitted[visit]] for name, visit in emergency.diagnoses.items()})
    for name, visit, columns in hosp.coded(arrivals, emergency.diagnoses):
        yield _ed(arrivals, "diagnosis", visit, icd_title=name.replace("_", " ").upper(), **columns)
    yield _ed(
        arrivals,
        "edstays",
        everyone,
        hadm_id=hosp.admission_id_unless(arrivals, everyone, ~admitted),
        intime=hosp.time(arrivals, everyone, 0),
        outtime=hosp.time(arrivals, everyone, emergency.departure),
        gender=pick(arrivals.male, "F", "M"),
        race=hosp.race(arrivals),
        arrival_transport=pick(emergency.visits.predictor("ambulance"), "WALK IN", "AMBULANCE"),
        disposition=pick(admitted, "HOME", "ADMITTED"),
    )

    vitals = {column: emergency.vitals[name] for name, column in layout.ED_VITALS.items()}
    vitals["temperature"] = hosp.fahrenheit(vitals["temperature"])
    triage = emergency.vitals_minute == 0
    yield _ed(
        arrivals,
        "triage",
        everyone,
        pain=pick(arrivals.serial, "0", "7", "0", "3", "10", "unable", None),
        acuity=emergency.acuity,
        chiefcomplaint=pick(emergency.complaint, *COMPLAINTS),
        **{column: value[triage] for column, value in vitals.items()},
    )
    visit, minute = emergency.vitals_visit[~triage], emergency.vitals_minute[~triage]
    later = {column: value[~triage] for column, value in vitals.items()}
    yield _ed(arrivals, "vitalsign", visit, charttime=hosp.time(arrivals, visit, minute), **later)
