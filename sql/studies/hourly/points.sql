-- One row per prediction: every whole hour of every encounter in the cohort.
-- @key point_id
WITH hours AS (
    SELECT *, unnest(range(1, cast(floor(hours) AS BIGINT) + 1)) AS hour
    FROM hourly.cohort
    WHERE excluded_by IS NULL
)

SELECT
    hour_slot(stay_id, hour) AS point_id,  -- The encounter's id times 100,000, plus the hour.
    patient_id,
    admission_id,
    stay_id,
    entered_at + to_hours(hour) AS predict_at  -- Predictors may use only what was known by this time.
FROM hours
