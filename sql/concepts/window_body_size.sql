-- One row per window (see window_values.sql) with a weight or height: the first of its stay that can be seen by then.
-- @template
SELECT
    windows.window_id,
    arg_min(sizes.value, (sizes.occurred_at, sizes.value)) FILTER (WHERE sizes.concept = 'weight') AS weight_kg,
    arg_min(sizes.value, (sizes.occurred_at, sizes.value)) FILTER (WHERE sizes.concept = 'height') AS height_cm,
    exact_decimal(weight_kg / (height_cm / 100 * height_cm / 100)) AS bmi
FROM windows
INNER JOIN core.body_sizes AS sizes ON windows.stay_id = sizes.stay_id
WHERE is_seen(sizes.known_at, NULL, windows.known_by)
GROUP BY windows.window_id
