-- One row per window (see window_values.sql), laboratory concept and sampling time: the median of the results seen.
-- @template
SELECT
    periods.window_id,
    labs.concept,
    labs.occurred_at,
    median(labs.value) AS value,
    max(labs.known_at) AS known_at
FROM concepts.window_periods(windows := windows) AS periods
INNER JOIN core.labs AS labs
    ON
        periods.patient_id = labs.patient_id AND periods.period = period_of(labs.occurred_at, $period_hours)
        AND labs.occurred_at BETWEEN periods.starts_at AND periods.ends_at
WHERE is_seen(labs.known_at, labs.superseded_at, periods.known_by)
GROUP BY periods.window_id, labs.concept, labs.occurred_at
