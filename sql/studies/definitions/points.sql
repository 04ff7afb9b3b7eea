-- One row per prediction: the end of every full 24 h of each admission in the cohort.
-- @key point_id
WITH days AS (
    SELECT *, unnest(range(1, cast(floor(hours_between(admitted_at, seen_until) / 24) AS BIGINT) + 1)) AS day
    FROM definitions.cohort
)

SELECT
    hour_slot(admission_id, day) AS point_id,  -- The admission's id times 100,000, plus the day.
    patient_id,
    admission_id,
    cast(NULL AS BIGINT) AS stay_id,  -- Always null: the unit is an admission.
    admitted_at + to_hours(24 * day) AS predict_at  -- Predictors may use only what was known by this time.
FROM days
