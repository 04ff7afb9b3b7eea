-- MIMIC-IV's tables hold no problem list or past history.
SELECT
    subject_id AS patient_id,
    hadm_id AS admission_id,
    '' AS condition,
    admittime AS occurred_at,
    admittime AS stored_at
FROM raw_mimic.admissions
WHERE FALSE
