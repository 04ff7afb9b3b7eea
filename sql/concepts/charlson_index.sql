-- The Charlson index of each series in `conditions` (series_id, condition), without age points.
-- Within liver disease, diabetes and cancer only the heavier form counts.
-- @template
WITH families AS (
    SELECT
        conditions.series_id,
        max(weights.weight) AS weight
    FROM conditions
    INNER JOIN concepts.charlson_weights AS weights ON conditions.condition = weights.condition
    GROUP BY conditions.series_id, weights.family
)

SELECT
    series_id,
    cast(sum(weight) AS INTEGER) AS charlson
FROM families
GROUP BY series_id
