-- One row per person. `dod` is a date, so a timed death in hospital comes first.
WITH hospitalisations AS (
    SELECT
        subject_id,
        max(admittime) AS last_admitted_at,
        max(deathtime) AS died_at
    FROM raw_mimic.admissions
    GROUP BY subject_id
)

SELECT
    patients.subject_id AS patient_id,
    CASE WHEN upper(patients.gender) IN ('F', 'M') THEN upper(patients.gender) END AS sex,
    coalesce(hospitalisations.died_at, patients.dod + INTERVAL 1 DAY - INTERVAL 1 SECOND) AS died_at,
    hospitalisations.last_admitted_at
FROM raw_mimic.patients AS patients
LEFT JOIN hospitalisations ON patients.subject_id = hospitalisations.subject_id
