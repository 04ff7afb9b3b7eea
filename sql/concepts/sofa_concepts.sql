-- The concepts that SOFA is scored from.
-- @template
SELECT DISTINCT concept
FROM concepts.score_points
WHERE score = 'sofa'
