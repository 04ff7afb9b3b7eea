-- One row per patient and condition: when it was first coded, for a hospitalisation or an emergency visit.
-- @key patient_id, condition
WITH recorded AS (
    SELECT patient_id, condition, known_at FROM concepts.conditions
    UNION ALL
    SELECT codes.patient_id, meanings.condition, codes.known_at
    FROM core.ed_diagnoses AS codes
    INNER JOIN concepts.code_meanings(diagnoses := core.ed_diagnoses) AS meanings  -- noqa: RF01
        ON codes.icd_version = meanings.icd_version AND codes.icd_code = meanings.icd_code
)

SELECT patient_id, condition, min(known_at) AS known_at
FROM recorded
WHERE patient_id IS NOT NULL
GROUP BY patient_id, condition
