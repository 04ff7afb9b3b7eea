-- One row per hospitalisation and condition that its ICD codes show.
SELECT
    diagnoses.patient_id,
    diagnoses.admission_id,
    meanings.condition,  -- As in concepts/condition_codes.csv.
    min(diagnoses.known_at) AS known_at  -- When its first code was known: for billing codes, at discharge.
FROM core.diagnoses AS diagnoses
INNER JOIN concepts.code_meanings(diagnoses := core.diagnoses) AS meanings  -- noqa: RF01
    ON diagnoses.icd_version = meanings.icd_version AND diagnoses.icd_code = meanings.icd_code
GROUP BY diagnoses.patient_id, diagnoses.admission_id, meanings.condition
