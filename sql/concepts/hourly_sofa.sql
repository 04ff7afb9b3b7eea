-- One row per ICU stay and whole hour from its entry: SOFA over the 24 h up to then.
-- A day's worst value is the worst of its hours', so each hour is scored once and the points are rolled. Urine is a
-- total, and needs the whole window.
-- @hindsight
WITH hours AS (
    SELECT
        patient_id,
        stay_id,
        entered_at,
        row_number() OVER (ORDER BY stay_id) AS stay_number,
        unnest(range(1 - $sofa_hours, cast(floor(hours_between(entered_at, ends_at)) AS BIGINT) + 1)) AS hour
    FROM concepts.stay_ends
),

slices AS NOT MATERIALIZED (
    SELECT
        stay_number * 10000000 + hour AS window_id,
        patient_id,
        stay_id,
        hour,
        entered_at + to_hours(hour) AS ends_at,
        ends_at - INTERVAL 1 HOUR AS starts_at,
        cast(NULL AS TIMESTAMP) AS known_by
    FROM hours
),

windows AS (
    SELECT * REPLACE (ends_at - INTERVAL $sofa_hours HOUR AS starts_at) FROM slices
    WHERE hour >= 0
),

wanted AS (
    SELECT * FROM concepts.sofa_concepts()
),

measured AS (
    SELECT window_id, concept, value AS lowest, value AS highest
    FROM concepts.window_measurements(windows := slices, wanted := wanted, period_hours := 6)
),

urine AS (
    SELECT window_id, concept, value AS lowest, value AS highest
    FROM concepts.window_urine(windows := windows, period_hours := 24)
    WHERE concept = 'daily_urine'
),

rolled AS (
    SELECT
        slices.patient_id,
        slices.stay_id,
        slices.hour,
        slices.ends_at,
        max(scored.sofa_respiration) OVER recent AS sofa_respiration,
        max(scored.sofa_coagulation) OVER recent AS sofa_coagulation,
        max(scored.sofa_liver) OVER recent AS sofa_liver,
        max(scored.sofa_cardiovascular) OVER recent AS sofa_cardiovascular,
        max(scored.sofa_cns) OVER recent AS sofa_cns,
        greatest(max(scored.sofa_renal) OVER recent, by_urine.sofa_renal) AS sofa_renal
    FROM slices
    LEFT JOIN concepts.sofa(extremes := measured) AS scored ON slices.window_id = scored.window_id
    LEFT JOIN concepts.sofa(extremes := urine) AS by_urine ON slices.window_id = by_urine.window_id
    WINDOW
        recent AS (PARTITION BY slices.stay_id ORDER BY slices.hour ROWS $sofa_hours - 1 PRECEDING)  -- noqa: PRS
)

SELECT
    patient_id,
    stay_id,
    hour,  -- Hours since ICU entry.
    ends_at AS occurred_at,  -- The end of the window.
    sofa,  -- 0 to 24; a missing part is null and scores 0.
    sofa_respiration, sofa_coagulation, sofa_liver, sofa_cardiovascular, sofa_cns, sofa_renal,
    sofa_missing  -- How many parts had no measurement.
FROM concepts.sofa_total(parts := rolled)
WHERE hour >= 0
