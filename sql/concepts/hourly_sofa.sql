-- One row per ICU stay and whole hour from its entry: SOFA over the 24 h up to then.
-- @hindsight
WITH hours AS (
    SELECT
        patient_id,
        stay_id,
        entered_at,
        unnest(range(cast(floor(hours_between(entered_at, ends_at)) AS BIGINT) + 1)) AS hour
    FROM concepts.stay_ends
),

windows AS MATERIALIZED (
    SELECT
        row_number() OVER () AS window_id,
        patient_id,
        stay_id,
        hour,
        entered_at + to_hours(hour) AS ends_at,
        ends_at - INTERVAL $sofa_hours HOUR AS starts_at,
        cast(NULL AS TIMESTAMP) AS known_by
    FROM hours
)

SELECT
    windows.patient_id,
    windows.stay_id,
    windows.hour,  -- Hours since ICU entry.
    windows.ends_at AS occurred_at,  -- The end of the window.
    coalesce(scores.sofa, 0) AS sofa,  -- 0 to 24; a missing part scores 0.
    scores.* EXCLUDE (window_id, sofa, sofa_missing),
    coalesce(scores.sofa_missing, 6) AS sofa_missing  -- How many parts had no measurement.
FROM windows
LEFT JOIN concepts.window_sofa(windows := windows) AS scores ON windows.window_id = scores.window_id
