"""The patients make clinical sense, and the records follow the hidden truth."""

import numpy as np
import pytest

CONTRADICTIONS = {
    "a stay outside its admission": """icustays JOIN admissions USING (hadm_id)
                                       WHERE NOT (admittime <= intime AND intime < outtime AND outtime <= dischtime)""",
    "overlapping stays": """icustays a JOIN icustays b USING (subject_id)
                            WHERE a.stay_id != b.stay_id AND a.intime BETWEEN b.intime AND b.outtime""",
    "an admission after death": "admissions a JOIN admissions b USING (subject_id) WHERE b.admittime > a.deathtime",
    "a death without a date": """admissions JOIN patients USING (subject_id)
                                 WHERE deathtime IS NOT NULL AND deathtime::DATE IS DISTINCT FROM dod::DATE""",
    "charting out of stay": "chartevents JOIN icustays USING (stay_id) WHERE charttime NOT BETWEEN intime AND outtime",
    "an infusion outside the stay": """inputevents JOIN icustays USING (stay_id)
                                       WHERE starttime < intime OR endtime <= starttime OR endtime > outtime""",
    "a result stored before its draw": "labevents WHERE storetime <= charttime",
    "a shared stay id": "(SELECT 1 FROM icustays GROUP BY stay_id HAVING count(*) > 1)",
    "a shared patient id": "(SELECT 1 FROM patients GROUP BY subject_id HAVING count(*) > 1)",
    "a shared admission id": "(SELECT 1 FROM admissions GROUP BY hadm_id HAVING count(*) > 1)",
    "a shared visit id": "(SELECT 1 FROM edstays GROUP BY stay_id HAVING count(*) > 1)",
    "vitals out of visit": "vitalsign JOIN edstays USING (stay_id) WHERE charttime NOT BETWEEN intime AND outtime",
    "an unlisted admission": "edstays ANTI JOIN admissions USING (subject_id, hadm_id) WHERE disposition = 'ADMITTED'",
    "a shared specimen": "(SELECT 1 FROM labevents GROUP BY specimen_id HAVING count(DISTINCT charttime) > 1)",
    "a shared row id": "(SELECT 1 FROM labevents GROUP BY labevent_id HAVING count(*) > 1)",
    "a shared order id": "(SELECT 1 FROM poe GROUP BY poe_id HAVING count(*) > 1)",
}


@pytest.mark.parametrize("contradiction", CONTRADICTIONS)
def test_the_records_hold_no_contradiction(mimic, contradiction):
    assert mimic.one(f"SELECT count(*) FROM {CONTRADICTIONS[contradiction]}") == 0


def test_measured_creatinine_is_the_true_path_with_assay_error(eicu):
    [[results, error]] = eicu.rows("""
        SELECT count(*), median(abs(labresult::DOUBLE / creatinine - 1))
        FROM lab JOIN true_hours ON patientunitstayid::INT = stay_id AND hour = floor(labresultoffset::INT / 60)
        WHERE labname = 'creatinine'""")
    assert results > 5000
    assert 0.02 < error < 0.05


def test_true_onset_is_the_first_kdigo_rise_of_the_true_path(mimic):
    stays = mimic.rows("""
        SELECT aki_onset_hour, list(hour ORDER BY hour), list(creatinine ORDER BY hour)
        FROM (FROM true_stays QUALIFY count(*) OVER (PARTITION BY admission_id) = 1 ORDER BY stay_id LIMIT 150)
        JOIN true_hours USING (stay_id) GROUP BY stay_id, aki_onset_hour""")
    for onset, hours, path in stays:
        rises = (
            hours[now]
            for now, value in enumerate(path)
            if value >= min(path[max(now - 48, 0) : now + 1]) + 0.3
            or value >= 1.5 * min(path[max(now - 168, 0) : now + 1])
        )
        assert onset == next(rises, None)
    assert 0.1 < np.mean([onset is not None for onset, *_ in stays]) < 0.6


def test_the_ill_are_tested_more_stay_longer_and_fare_worse(mimic):
    milder, sicker = np.array(
        mimic.rows("""
            SELECT avg((SELECT count(*) FROM labevents l WHERE l.subject_id = i.subject_id AND itemid = '50912'
                        AND charttime::TIMESTAMP - intime::TIMESTAMP BETWEEN INTERVAL 0 HOURS AND INTERVAL 24 HOURS)),
                   avg(los::DOUBLE), avg(died::INT), avg((aki_onset_hour IS NOT NULL)::INT)
            FROM icustays i JOIN true_stays t ON t.stay_id = i.stay_id::INT
            GROUP BY severity > 1.2 ORDER BY severity > 1.2""")
    )
    assert (sicker / milder > [1.1, 1.5, 2, 1.5]).all()


def test_injured_kidneys_make_less_urine(mimic):
    healthy, injured = mimic.rows("""
        SELECT median(value::DOUBLE) FROM outputevents o JOIN icustays i USING (stay_id)
        JOIN true_hours t ON t.stay_id = o.stay_id::INT
         AND hour = date_diff('minute', intime::TIMESTAMP, charttime::TIMESTAMP) // 60
        WHERE itemid = '226559' GROUP BY injury > 0.7 ORDER BY injury > 0.7""")
    assert injured[0] < 0.5 * healthy[0]


def test_the_second_profile_is_younger_and_less_ill(eicu, mimic_patients_as_eicu):
    case_mix = """SELECT avg(try_cast(age AS INT)), avg(severity), avg(infected::INT), avg((unittype = 'SICU')::INT)
                  FROM patient JOIN true_stays ON stay_id = patientunitstayid::INT"""
    [community], [academic] = eicu.rows(case_mix), mimic_patients_as_eicu.rows(case_mix)
    assert (np.subtract(academic, community) > [1, 0.03, 0.04, 0.08]).all()


@pytest.mark.parametrize(("table", "lacking"), [("intakeOutput", 3), ("medication", 4)])
def test_a_few_of_its_hospitals_lack_a_feed(eicu, table, lacking):
    assert eicu.one("SELECT count(DISTINCT hospitalid) FROM patient JOIN hospital USING (hospitalid)") == 40
    fed = eicu.one(f"SELECT count(DISTINCT hospitalid) FROM patient JOIN {table} USING (patientunitstayid)")
    assert fed == 40 - lacking
