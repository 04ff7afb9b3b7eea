-- One row per specimen sent for culture, whatever grew.
SELECT
    patient_id,
    occurred_at,  -- When it was taken; a date alone is the start of that day.
    known_at  -- When it was known to have been taken; a date alone is the end of that day.
FROM source.cultures
WHERE occurred_at IS NOT NULL
