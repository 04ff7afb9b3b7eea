-- One row per row of `extremes` and threshold of a score that applies to its concept: the points that it earns.
-- @template
SELECT
    extremes.window_id,
    bands.score,
    bands.part,
    CASE WHEN passes(bands.test, bands.bound, extremes.lowest, extremes.highest) THEN bands.points ELSE 0 END AS points
FROM extremes
INNER JOIN concepts.score_points AS bands ON extremes.concept = bands.concept
