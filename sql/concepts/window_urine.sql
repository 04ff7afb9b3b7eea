-- For each window (see window_values.sql): its urine, and as daily_urine the same scaled to 24 h if the records span
-- long enough. A negative net volume after irrigation gives neither.
-- @template
WITH periods AS (
    SELECT * FROM concepts.window_periods(windows := windows)
),

-- What was passed before ICU entry was collected over an unknown time.
icu_urine AS (
    SELECT
        outputs.stay_id,
        outputs.occurred_at,
        outputs.known_at,
        stays.entered_at,
        net_urine(outputs.concept, outputs.value) AS volume
    FROM core.outputs AS outputs
    INNER JOIN core.stays AS stays ON outputs.stay_id = stays.stay_id AND outputs.occurred_at >= stays.entered_at
    WHERE outputs.concept IN ('urine', 'irrigant')
),

urine_totals AS (
    SELECT
        periods.window_id,
        sum(icu_urine.volume) AS total,
        hours_between(
            greatest(min(periods.starts_at), min(icu_urine.entered_at)), min(icu_urine.occurred_at)
        ) AS wait,
        -- The first record covers the wait for it, unless that was so long that the record has a gap.
        CASE WHEN wait BETWEEN 1 AND $daily_urine_hours THEN wait ELSE 1 END
        + hours_between(min(icu_urine.occurred_at), max(icu_urine.occurred_at)) AS hours,
        max(icu_urine.known_at) AS known_at
    FROM periods
    INNER JOIN icu_urine
        ON
            periods.stay_id = icu_urine.stay_id AND periods.period = period_of(icu_urine.occurred_at, $period_hours)
            AND icu_urine.occurred_at BETWEEN periods.starts_at AND periods.ends_at
    WHERE is_seen(icu_urine.known_at, NULL, periods.known_by)
    GROUP BY periods.window_id
)

SELECT
    window_id,
    unnest(['urine', CASE WHEN hours >= $daily_urine_hours THEN 'daily_urine' END]) AS concept,
    unnest([exact_decimal(total), exact_decimal(24 * total / hours)]) AS value,
    known_at
FROM urine_totals
WHERE total >= 0
