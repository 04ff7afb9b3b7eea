-- One row per window and part of a score that has a measurement: the most points that any of its values earns.
-- @template
SELECT
    extremes.window_id,
    bands.score,
    bands.part,
    max(CASE
        WHEN passes(bands.test, bands.bound, extremes.lowest, extremes.highest) THEN bands.points ELSE 0
    END) AS points
FROM extremes
INNER JOIN concepts.score_points AS bands ON extremes.concept = bands.concept
GROUP BY extremes.window_id, bands.score, bands.part
