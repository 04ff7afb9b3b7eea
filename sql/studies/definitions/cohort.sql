-- One row per patient in the study: their first eligible admission.
-- @key patient_id
-- @hindsight
SELECT
    eligibility.patient_id,
    eligibility.admission_id,
    eligibility.admitted_at,
    eligibility.seen_until,
    eligibility.first_egfr,
    admissions.discharged_at,
    admissions.died_at,
    admissions.age
FROM definitions.eligibility AS eligibility
INNER JOIN core.admissions AS admissions ON eligibility.admission_id = admissions.admission_id
WHERE eligibility.excluded_by IS NULL
