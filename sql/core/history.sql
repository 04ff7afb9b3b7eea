-- One row per condition that a clinician wrote down, where the source has such notes.
SELECT
    patient_id,
    admission_id,
    condition,  -- As in concepts/condition_codes.csv, or sepsis.
    occurred_at,  -- When it was noted.
    greatest(stored_at, occurred_at) AS known_at  -- When it was entered.
FROM source.history
