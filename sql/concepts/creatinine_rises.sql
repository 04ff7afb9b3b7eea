-- One row per series and sampling time: whether its creatinine is a KDIGO rise.
-- `results` has series_id, occurred_at and value. Values are decimals, so a rise of exactly 0.3 counts.
-- @template
WITH samples AS (
    SELECT
        series_id,
        occurred_at,
        median(value) AS creatinine
    FROM results
    GROUP BY series_id, occurred_at
),

compared AS (
    SELECT
        series_id,
        occurred_at,
        creatinine,
        min(creatinine) OVER short_look_back AS absolute_reference,
        min(creatinine) OVER long_look_back AS relative_reference
    FROM samples
    WINDOW
        short_look_back AS (
            PARTITION BY series_id ORDER BY occurred_at
            RANGE BETWEEN INTERVAL $absolute_rise_hours HOUR PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING
        ),
        long_look_back AS (
            PARTITION BY series_id ORDER BY occurred_at
            RANGE BETWEEN INTERVAL $relative_rise_days DAY PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING
        )
)

SELECT
    series_id,
    occurred_at,
    creatinine,  -- The median of the results sampled at this time.
    absolute_reference,  -- What the absolute rise is measured from.
    relative_reference,  -- What the ratio is measured from.
    coalesce(
        creatinine >= absolute_reference + $absolute_rise OR creatinine >= relative_reference * $relative_rise, FALSE
    ) AS is_rise  -- Whether either test is met.
FROM compared
