-- One row per hospital admission, with the first rule that excludes it.
-- @key admission_id
-- @hindsight
WITH samples AS (
    SELECT admissions.admission_id, labs.occurred_at, median(labs.value) AS value
    FROM core.admissions AS admissions
    INNER JOIN core.labs AS labs
        ON
            admissions.patient_id = labs.patient_id
            AND labs.occurred_at BETWEEN admissions.admitted_at AND coalesce(admissions.discharged_at, 'infinity')
    WHERE labs.concept = 'creatinine' AND labs.superseded_at IS NULL
    GROUP BY ALL
),

creatinines AS (
    SELECT admission_id, count(*) AS sampled, arg_min(value, occurred_at) AS earliest, max(occurred_at) AS last_at
    FROM samples
    GROUP BY admission_id
),

icu AS (
    SELECT admission_id, min(entered_at) AS entered_at FROM core.stays
    GROUP BY admission_id
),

screened AS (
    SELECT
        admissions.*,
        coalesce(creatinines.sampled, 0) AS sampled,
        coalesce(admissions.discharged_at, creatinines.last_at) AS seen_until,
        egfr(creatinines.earliest, admissions.age, patients.sex) AS first_egfr,
        CASE
            WHEN icu.entered_at <= admissions.admitted_at + INTERVAL $ward_hours HOUR THEN 'ward'
            WHEN NOT coalesce(admissions.age >= $minimum_age, FALSE) THEN 'adult'
            WHEN coalesce(creatinines.sampled, 0) < $minimum_creatinines THEN 'creatinine_observed'
            WHEN NOT coalesce(first_egfr >= $minimum_egfr, FALSE) THEN 'normal_egfr'
        END AS failed
    FROM core.admissions AS admissions
    LEFT JOIN core.patients AS patients ON admissions.patient_id = patients.patient_id
    LEFT JOIN creatinines ON admissions.admission_id = creatinines.admission_id
    LEFT JOIN icu ON admissions.admission_id = icu.admission_id
)

SELECT
    patient_id,
    admission_id,
    admitted_at,
    seen_until,  -- Discharge, or the last creatinine while it goes on.
    sampled AS creatinines,  -- Creatinine sampling times.
    first_egfr,  -- eGFR on the first of them.
    coalesce(failed, CASE
        WHEN row_number() OVER (PARTITION BY patient_id, failed ORDER BY admitted_at, admission_id) > 1
            THEN 'first_eligible_admission'
    END) AS excluded_by  -- The attrition step that it fails; null for the cohort.
FROM screened
