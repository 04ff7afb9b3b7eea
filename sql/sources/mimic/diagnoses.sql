-- One row per billing code. They have no time of their own and are assigned at discharge.
SELECT
    codes.subject_id AS patient_id,
    codes.hadm_id AS admission_id,
    codes.icd_version,
    codes.icd_code,
    greatest(admissions.dischtime, admissions.admittime) AS occurred_at,
    admissions.dischtime AS stored_at
FROM raw_mimic.diagnoses_icd AS codes
LEFT JOIN raw_mimic.admissions AS admissions ON codes.hadm_id = admissions.hadm_id
