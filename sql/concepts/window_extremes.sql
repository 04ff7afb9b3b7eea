-- One row per window and concept in `wanted`: its lowest and highest value (see window_values.sql).
-- @template
SELECT
    window_id,
    concept,
    min(value) AS lowest,
    max(value) AS highest
FROM concepts.window_values(windows := windows, wanted := wanted)
GROUP BY window_id, concept
