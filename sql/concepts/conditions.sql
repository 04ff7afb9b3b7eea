-- One row per hospitalisation and condition, whether coded or written in the history.
-- @key admission_id, condition
SELECT
    patient_id,
    admission_id,
    condition,  -- As in concepts/condition_codes.csv, or sepsis.
    min(known_at) AS known_at  -- When it was first on record.
FROM (
    SELECT * FROM concepts.coded_conditions
    UNION ALL
    SELECT patient_id, admission_id, condition, known_at FROM core.history
)
WHERE admission_id IS NOT NULL
GROUP BY patient_id, admission_id, condition
