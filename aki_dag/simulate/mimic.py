"""Writes records as MIMIC-IV does: shifted timestamps, item ids, and billing codes with no time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aki_dag.simulate import mimic_layout as layout
from aki_dag.simulate.cohort import Cohort
from aki_dag.simulate.columns import DAY, HOUR, Array, Episodes, Events
from aki_dag.simulate.files import Part, pick, text, text_where
from aki_dag.simulate.population import Hospitals, calendar_year
from aki_dag.simulate.records import Records


def dictionaries(_: Hospitals) -> dict[str, pa.Table]:
    linked = {
        "chartevents": layout.CHARTS,
        "outputevents": layout.OUTPUTS,
        "procedureevents": layout.PROCEDURES,
        "inputevents": layout.INFUSIONS,
    }
    items = [item._asdict() | {"linksto": table} for table, group in linked.items() for item in group.values()]
    lab_items = pa.Table.from_pylist([item._asdict() for item in layout.LABS.values()]).drop_columns("unit")
    return {"hosp/d_labitems.csv.gz": lab_items, "icu/d_items.csv.gz": pa.Table.from_pylist(items)}


def parts(cohort: Cohort, records: Records) -> Iterator[Part]:
    for write in (_people, _labs, _diagnoses, _orders, _cultures, _bedside, _procedures, _infusions):
        yield from write(cohort, records)


def _time(cohort: Cohort, admission: Array, minute: Array | int) -> Array:
    """NaN minutes become missing times."""
    return np.asarray((60.0 * (cohort.admissions.admitted_at[admission] + minute)).astype("datetime64[s]"))


def _hosp(cohort: Cohort, table: str, admission: Array, **columns: Any) -> Part:
    ids = {"subject_id": cohort.admissions.patient_id[admission], "hadm_id": cohort.admissions.admission_id[admission]}
    return Part(f"{table}.csv.gz", admission, **ids | columns)


def _icu(cohort: Cohort, table: str, events: Events, item: layout.Item, **columns: Any) -> Part:
    admission = events.admission
    times = {"storetime": events.stored} | (
        {"starttime": events.minute, "endtime": events.until}
        if isinstance(events, Episodes)
        else {"charttime": events.minute}
    )
    columns |= {name: _time(cohort, admission, minute) for name, minute in times.items()}
    stay_id = cohort.stays.stay_id[cohort.stay_at(admission, events.minute)]
    return _hosp(cohort, f"icu/{table}", admission, stay_id=stay_id, itemid=item.itemid, **columns)


def _admission_id_unless(cohort: Cohort, admission: Array, unlinked: Array) -> pa.Array:
    return pa.array(cohort.admissions.admission_id[admission], mask=unlinked)


def _people(cohort: Cohort, _: Records) -> Iterator[Part]:
    admissions, stays, died = cohort.admissions, cohort.stays, cohort.course.died
    everyone, surgical = np.arange(len(died)), admissions.surgical
    admitted = _time(cohort, everyone, 0)
    death = _time(cohort, everyone, np.where(died, cohort.discharge, np.nan))
    first = np.flatnonzero(admissions.number == 0)
    last = np.append(first[1:], len(died)) - 1
    people = admissions.take(first)
    yield Part(
        "hosp/patients.csv.gz",
        first,
        subject_id=people.patient_id,
        gender=pick(people.male, "F", "M"),
        anchor_age=np.where(people.age > 89, 91, people.age),
        anchor_year=calendar_year(people.admitted_at),
        anchor_year_group=pick(people.patient, *layout.YEAR_GROUPS),
        dod=death[last].astype("datetime64[D]"),
    )
    yield _hosp(
        cohort,
        "hosp/admissions",
        everyone,
        admittime=admitted,
        dischtime=_time(cohort, everyone, cohort.discharge),
        deathtime=death,
        admission_type=pick(surgical, "EW EMER.", "ELECTIVE"),
        admission_location=pick(surgical, "EMERGENCY ROOM", "PHYSICIAN REFERRAL"),
        discharge_location=text_where(died, "DIED", pick(admissions.frailty > 0.5, "HOME", "SKILLED NURSING FACILITY")),
        insurance=pick(admissions.age >= 65, "Other", "Medicare"),
        language="ENGLISH",
        race=pick(admissions.patient, *["WHITE"] * 4, "BLACK/AFRICAN AMERICAN", "HISPANIC OR LATINO", "UNKNOWN"),
        hospital_expire_flag=died.astype(int),
    )
    yield _hosp(cohort, "hosp/services", everyone, transfertime=admitted, curr_service=pick(surgical, "MED", "SURG"))
    unit = pick(surgical[stays.admission], "Medical Intensive Care Unit (MICU)", "Surgical Intensive Care Unit (SICU)")
    yield _hosp(
        cohort,
        "icu/icustays",
        stays.admission,
        stay_id=stays.stay_id,
        first_careunit=unit,
        last_careunit=unit,
        intime=_time(cohort, stays.admission, stays.entry),
        outtime=_time(cohort, stays.admission, stays.exit),
        los=(stays.exit - stays.entry) / DAY,
    )


def _labs(cohort: Cohort, records: Records) -> Iterator[Part]:
    for name, results in records.labs.results.items():
        item, admission = layout.LABS[name], results.admission
        if name == "arterial":
            values = {"value": pick(results.value, "VEN.", "ART.")}
        else:
            text_only = np.isnan(results.value)
            values = {
                "value": text_where(text_only | (results.specimen % 97 == 0), "___", text(results.value)),
                "valuenum": results.value,
                "comments": pick(text_only, None, layout.TEXT_ONLY_COMMENT),
            }
        yield _hosp(
            cohort,
            "hosp/labevents",
            admission,
            hadm_id=_admission_id_unless(cohort, admission, (results.minute < 0) | (results.specimen % 50 == 0)),
            specimen_id=results.specimen,
            itemid=item.itemid,
            charttime=_time(cohort, admission, results.minute),
            storetime=_time(cohort, admission, results.stored),
            valueuom=item.unit,
            **values,
        )


def _diagnoses(cohort: Cohort, records: Records) -> Iterator[Part]:
    listed = np.zeros(len(cohort.discharge), int)
    for name, codes in layout.DIAGNOSES.items():
        admission = records.diagnoses[name].admission
        listed[admission] += 1
        icd10 = cohort.admissions.patient[admission] % len(layout.YEAR_GROUPS) >= 2  # The later year groups.
        coded = {"seq_num": listed[admission], "icd_code": pick(icd10, *codes), "icd_version": 9 + icd10}
        yield _hosp(cohort, "hosp/diagnoses_icd", admission, **coded)


def _orders(cohort: Cohort, records: Records) -> Iterator[Part]:
    for position, (name, orders) in enumerate(records.orders.items()):
        drug, dose, unit, route = layout.DRUGS[name]
        admission, admissions = orders.admission, cohort.admissions.take(orders.admission)
        sequence = 100 * admissions.number + position + 1
        poe_id = pc.binary_join_element_wise(text(admissions.patient_id), text(sequence), "-")
        prescription = {
            "pharmacy_id": 100 * admissions.serial + position + 1,
            "poe_id": poe_id,
            "poe_seq": sequence,
            "starttime": _time(cohort, admission, orders.minute),
            "stoptime": _time(cohort, admission, orders.until),
            "route": route,
        }
        rows = [{"drug_type": "MAIN", "drug": drug, "dose_val_rx": dose, "dose_unit_rx": unit}]
        if name == "vancomycin":  # One order, two rows: the drug and its bag.
            rows.append(
                {"drug_type": "BASE", "drug": "Iso-Osmotic Dextrose", "dose_val_rx": "200", "dose_unit_rx": "mL"}
            )
        for row in rows:
            yield _hosp(cohort, "hosp/prescriptions", admission, **prescription, **row)
        entered = ~np.isnan(orders.stored)
        yield _hosp(
            cohort,
            "hosp/poe",
            admission[entered],
            poe_id=poe_id.filter(entered),
            poe_seq=sequence[entered],
            ordertime=_time(cohort, admission, orders.stored)[entered],
            order_type="Medications",
            transaction_type="New",
            order_status="Inactive",
        )


def _cultures(cohort: Cohort, records: Records) -> Iterator[Part]:
    for position, (name, cultures) in enumerate(records.cultures.items()):
        admission, serial = cultures.admission, cohort.admissions.serial[cultures.admission]
        taken, stored = (_time(cohort, admission, minute) for minute in (cultures.minute, cultures.stored))
        yield _hosp(
            cohort,
            "hosp/microbiologyevents",
            admission,
            hadm_id=_admission_id_unless(cohort, admission, cultures.minute < 0),
            micro_specimen_id=10 * serial + position + 1,
            chartdate=taken.astype("datetime64[D]").astype(taken.dtype),
            charttime=pa.array(taken, mask=serial % 40 == 0),
            storedate=stored.astype("datetime64[D]").astype(stored.dtype),
            storetime=stored,
            test_seq=1,
            org_itemid=pick(cultures.value, None, "80002"),
            org_name=pick(cultures.value, None, "ESCHERICHIA COLI"),
            **dict(
                zip(("spec_itemid", "spec_type_desc", "test_itemid", "test_name"), layout.CULTURES[name], strict=True)
            ),
        )


def _bedside(cohort: Cohort, records: Records) -> Iterator[Part]:
    celsius = records.charts["temperature"]
    charts = records.charts | {"temperature": replace(celsius, value=(1.8 * celsius.value + 32).round(1))}
    for name, events in charts.items():
        item, number = layout.CHARTS[name], events.value
        value = text(number)
        if name in layout.COMA_SCALE:
            value, number = pick(number, *layout.COMA_SCALE[name]), np.maximum(number, 1)
        yield _icu(cohort, "chartevents", events, item, value=value, valuenum=number, valueuom=item.unitname, warning=0)
    for name, beside, word in (
        ("circuit_mode", "circuit_flow", "CVVHDF"),
        ("oxygen_device", "fio2", "Endotracheal tube"),
    ):
        yield _icu(cohort, "chartevents", charts[beside], layout.CHARTS[name], value=word, warning=0)
    for name, events in records.outputs.items():
        yield _icu(cohort, "outputevents", events, layout.OUTPUTS[name], value=events.value, valueuom="ml")


def _order_columns(cohort: Cohort, episodes: Episodes, position: int) -> dict[str, Any]:
    """Order ids are unique within an admission and table."""
    order_id = 10 * episodes.minute + position
    weight = cohort.admissions.weight[episodes.admission]
    return {
        "orderid": order_id,
        "linkorderid": order_id,
        "patientweight": weight,
        "statusdescription": "FinishedRunning",
    }


def _procedures(cohort: Cohort, records: Records) -> Iterator[Part]:
    for position, (name, episodes) in enumerate(records.procedures.items()):
        yield _icu(
            cohort,
            "procedureevents",
            episodes,
            layout.PROCEDURES[name],
            value=episodes.until - episodes.minute,
            valueuom="min",
            ordercategorydescription="ContinuousProcess",
            **_order_columns(cohort, episodes, position),
        )


def _infusions(cohort: Cohort, records: Records) -> Iterator[Part]:
    for position, (name, episodes) in enumerate(records.infusions.items()):
        item = layout.INFUSIONS[name]
        unit, weight = str(item.unitname), cohort.admissions.weight[episodes.admission]
        per_minute = episodes.value * (weight / 1000 if unit == "mg" else 1 / HOUR)
        yield _icu(
            cohort,
            "inputevents",
            episodes,
            item,
            amount=(per_minute * (episodes.until - episodes.minute)).round(3),
            amountuom=unit.lower(),
            rate=episodes.value,
            rateuom=layout.RATE_UNITS[unit],
            ordercomponenttypedescription="Main order parameter",
            ordercategorydescription="Continuous IV" if unit == "mL" else "Continuous Med",
            **_order_columns(cohort, episodes, position),
        )
