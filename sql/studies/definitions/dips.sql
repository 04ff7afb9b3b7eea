-- For each sampling time of `measured` (series_id, occurred_at, value): its creatinine, how far that lies below the
-- median of the week before, and the lowest earlier one that could be a baseline.
-- @template
WITH samples AS (
    SELECT series_id, occurred_at, cast(median(value) AS DECIMAL(13, 6)) AS creatinine
    FROM measured
    GROUP BY series_id, occurred_at
)

SELECT
    *,
    coalesce(median(creatinine) OVER week - creatinine, 0) AS dip,
    min(creatinine) OVER fallback AS lowest
FROM samples
WINDOW
    week AS (
        PARTITION BY series_id ORDER BY occurred_at
        RANGE BETWEEN INTERVAL 7 DAY PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING
    ),
    fallback AS (
        PARTITION BY series_id ORDER BY occurred_at
        RANGE BETWEEN INTERVAL $fallback_days DAY PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING
    )
