-- One row per series and time of a urine record: the time that it covers, and the weight that it is judged by.
-- `urine` has series_id, occurred_at and value, in mL and negative for irrigant put in; `weights` has the same, in kg.
-- Times are also given in microseconds, which keeps shares of a record exact.
-- @template
WITH charted AS (
    SELECT
        series_id,
        occurred_at,
        cast(sum(value) AS DECIMAL(18, 5)) AS volume,
        NULL AS weight
    FROM urine
    GROUP BY series_id, occurred_at
    UNION ALL
    SELECT
        series_id,
        occurred_at,
        NULL AS volume,
        median(value) AS weight
    FROM weights
    GROUP BY series_id, occurred_at
),

-- One sort serves both look-ups. A weight comes before the urine of the same time.
neighboured AS (
    SELECT
        series_id,
        occurred_at,
        volume,
        epoch_us(occurred_at) AS till,
        lag(CASE WHEN volume IS NOT NULL THEN epoch_us(occurred_at) END IGNORE NULLS) OVER timeline AS previous,
        coalesce(lag(weight IGNORE NULLS) OVER timeline, lead(weight IGNORE NULLS) OVER timeline) AS weight
    FROM charted
    WINDOW timeline AS (PARTITION BY series_id ORDER BY occurred_at, volume IS NOT NULL)
),

linked AS (
    SELECT
        *,
        coalesce(till - previous <= microseconds_in($urine_gap_hours), FALSE) AS continues,
        CASE WHEN continues THEN previous ELSE till - microseconds_in($lone_urine_hours) END AS since
    FROM neighboured
    WHERE volume IS NOT NULL
)

SELECT
    series_id,
    occurred_at,
    volume,  -- Net mL.
    weight,  -- The latest weight in kg, or before the first one, that one.
    continues,  -- Whether it starts where the previous record ends.
    since,  -- Its start.
    till,  -- Its end.
    { 'volume': volume, 'since': since, 'span': till - since } AS record  -- As scaled_urine_since takes it.
FROM linked
