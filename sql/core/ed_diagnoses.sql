-- One row per ICD code given for an emergency department visit. They are assigned at departure, at the earliest.
SELECT
    patient_id,
    stay_id,
    icd_version,  -- 9 or 10.
    plain_code(icd_code) AS icd_code,  -- Without dots.
    assigned_at AS known_at  -- Departure.
FROM source.ed_diagnoses
