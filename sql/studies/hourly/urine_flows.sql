-- For each of `spans` and hour at which a urine record became known: mL per hour over the 6, 12 and 24 h up to the
-- latest record known by then, where those records cover that long.
-- @template
WITH records AS (
    SELECT
        spans.stay_id,
        next_hour(spans.entered_at, urine.known_at) AS hour,
        seconds_after(spans.entered_at, urine.occurred_at) AS second,
        urine.volume,
        urine.kdigo_seconds
    FROM spans
    INNER JOIN concepts.icu_urine AS urine
        ON
            spans.patient_id = urine.patient_id
            AND urine.occurred_at >= spans.entered_at AND urine.known_at <= spans.ends_at
),

arrivals AS (
    SELECT stay_id, hour, max(max(second)) OVER (PARTITION BY stay_id ORDER BY hour) AS latest
    FROM records
    GROUP BY stay_id, hour
),

-- Joining on the day as well keeps a long stay from costing more per hour.
days AS (
    SELECT *, unnest([latest // 86400 - 1, latest // 86400]) AS day FROM arrivals
),

totals AS (
    SELECT
        days.stay_id,
        days.hour,
        days.latest,
        sum(records.volume) FILTER (WHERE records.second > days.latest - 6 * 3600) AS volume_6,
        sum(records.kdigo_seconds) FILTER (WHERE records.second > days.latest - 6 * 3600) AS seconds_6,
        sum(records.volume) FILTER (WHERE records.second > days.latest - 12 * 3600) AS volume_12,
        sum(records.kdigo_seconds) FILTER (WHERE records.second > days.latest - 12 * 3600) AS seconds_12,
        sum(records.volume) FILTER (WHERE records.second > days.latest - 24 * 3600) AS volume_24,
        sum(records.kdigo_seconds) FILTER (WHERE records.second > days.latest - 24 * 3600) AS seconds_24
    FROM days
    INNER JOIN records
        ON
            days.stay_id = records.stay_id AND days.day = records.second // 86400
            AND days.hour >= records.hour AND records.second > days.latest - 86400
    GROUP BY days.stay_id, days.hour, days.latest
)

SELECT
    stay_id,
    hour,
    latest AS second,
    unnest(['urine_6h', 'urine_12h', 'urine_24h']) AS concept,
    unnest([
        CASE WHEN seconds_6 >= 6 * 3600 THEN exact_decimal(3600 * volume_6 / seconds_6) END,
        CASE WHEN seconds_12 >= 12 * 3600 THEN exact_decimal(3600 * volume_12 / seconds_12) END,
        CASE WHEN seconds_24 >= 24 * 3600 THEN exact_decimal(3600 * volume_24 / seconds_24) END
    ]) AS value
FROM totals
