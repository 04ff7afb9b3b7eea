-- The plausible rows of a bedside chart. One with no stored time was known when it occurred.
-- @template
SELECT
    patient_id,
    stay_id,
    concept,
    occurred_at,
    greatest(stored_at, occurred_at) AS known_at,
    exact_decimal(value) AS value
FROM core.plausible(measurements := chart)
