-- One row per code. They have no time of their own.
SELECT
    visits.subject_id AS patient_id,
    codes.stay_id,
    codes.icd_version,
    codes.icd_code,
    not_before(visits.outtime, visits.intime) AS assigned_at
FROM raw_mimic.ed_diagnosis AS codes
INNER JOIN raw_mimic.edstays AS visits ON codes.stay_id = visits.stay_id
