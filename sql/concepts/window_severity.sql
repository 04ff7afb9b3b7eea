-- One row per window and concept: the extremes of everything measured, and the background that SAPS II scores.
-- `windows` is as in window_values.sql, with admission_id too.
-- @template
WITH wanted AS (
    SELECT concept FROM core.ranges
    UNION
    SELECT concept FROM concepts.score_points
    UNION
    SELECT 'intubated' AS concept
),

background AS (
    SELECT
        windows.window_id,
        'age' AS concept,
        stays.age AS value
    FROM windows
    INNER JOIN core.stays AS stays ON windows.stay_id = stays.stay_id
    WHERE stays.age IS NOT NULL
    UNION ALL
    SELECT
        windows.window_id,
        kinds.admission_type AS concept,
        1 AS value
    FROM windows
    INNER JOIN core.stay_types AS kinds ON windows.stay_id = kinds.stay_id
    WHERE is_seen(kinds.known_at, NULL, windows.known_by)
    UNION ALL
    SELECT
        window_id,
        condition AS concept,
        1 AS value
    FROM concepts.known_conditions(windows := windows)
)

SELECT * FROM concepts.window_extremes(windows := windows, wanted := wanted)
UNION ALL
SELECT
    window_id,
    concept,
    exact_decimal(value) AS lowest,
    exact_decimal(value) AS highest
FROM background
