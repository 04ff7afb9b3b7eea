"""Ward admissions hold what a study of AKI's definition needs: true cases, and doubtful ones."""

from statistics import median

import pandas as pd
import pytest

# The first admission per patient that begins on a ward and has three creatinines, the first with an eGFR of 60.
COHORT = """
    WITH series AS (
        SELECT subject_id, a.hadm_id, admittime, hospital_expire_flag = '1' AS died, gender = 'M' AS male,
               anchor_age::INT + admittime[:4]::INT - anchor_year::INT AS age,
               list((epoch(charttime::TIMESTAMP) / 86400, valuenum::DECIMAL(8, 2)) ORDER BY charttime) AS results
        FROM admissions a JOIN patients USING (subject_id) JOIN labevents USING (subject_id)
        WHERE itemid = '50912' AND charttime BETWEEN admittime AND dischtime AND valuenum::DOUBLE < 30 AND a.hadm_id
            NOT IN (SELECT hadm_id FROM icustays JOIN admissions USING (hadm_id)
                    WHERE intime::TIMESTAMP < admittime::TIMESTAMP + INTERVAL 6 HOURS)
        GROUP BY ALL
    )
    SELECT results, died, hadm_id::INT IN (SELECT admission_id FROM true_wards)
    FROM (SELECT *, results[1][2]::DOUBLE / if(male, 0.9, 0.7) AS ratio FROM series)
    WHERE age >= 19 AND len(results) >= 3
      AND 142 * ratio ** if(ratio > 1, -1.2, if(male, -0.302, -0.241)) * 0.9938 ** age * if(male, 1, 1.012) >= 60
    QUALIFY row_number() OVER (PARTITION BY subject_id ORDER BY admittime) = 1"""


def meets(results, refined):
    usable = []
    for index, (day, value) in enumerate(results):
        value = int(100 * value)
        two_days, week = ([old for then, old in usable if 0 < day - then <= days] for days in (2, 7))
        if two_days and value - min(two_days) >= 30:
            return True
        if week and value >= 1.5 * min(week) and value - min(week) >= 30 * refined:
            return True
        earlier = [100 * old for then, old in results[:index] if day - then <= 7]
        if not (refined and earlier and median(earlier) - value > 30):
            usable.append((day, value))
    return False


def classify(simulated):
    rows = [(meets(results, False), meets(results, True), *rest) for results, *rest in simulated.rows(COHORT)]
    return pd.DataFrame(rows, columns=["kdigo", "refined", "died", "ward_only"])


@pytest.fixture(scope="module")
def cohort(mimic):
    return classify(mimic)


def test_rates_resemble_the_paper(cohort):
    assert len(cohort) > 800
    assert cohort.ward_only.mean() > 0.7
    assert cohort.kdigo.mean() == pytest.approx(0.18, abs=0.04)
    assert 1 - cohort.refined[cohort.kdigo].mean() == pytest.approx(0.2, abs=0.07)


def test_doubtful_cases_die_less_than_clear_ones(cohort):
    assert cohort.died[cohort.refined].mean() > 2 * cohort.died[cohort.kdigo & ~cohort.refined].mean()
    assert cohort.died[cohort.refined].mean() > 4 * cohort.died[~cohort.kdigo].mean()


def test_other_results_worsen_before_the_injury(mimic):
    [spared], [about_to_be_injured] = mimic.rows("""
        SELECT median(valuenum::DOUBLE) FROM true_wards JOIN admissions ON admission_id = admissions.hadm_id::INT
        JOIN labevents USING (hadm_id)
        WHERE itemid = '51301' AND (injury_hour IS NULL
            OR injury_hour - date_diff('hour', admittime::TIMESTAMP, charttime::TIMESTAMP) BETWEEN 1 AND 48)
        GROUP BY injury_hour IS NOT NULL ORDER BY injury_hour IS NOT NULL""")
    assert about_to_be_injured > 1.2 * spared
