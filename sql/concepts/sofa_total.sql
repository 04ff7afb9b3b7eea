-- The rows of `parts`, which has SOFA's six, with their total and how many are missing.
-- @template
WITH listed AS (
    SELECT
        *,
        [sofa_respiration, sofa_coagulation, sofa_liver, sofa_cardiovascular, sofa_cns, sofa_renal] AS points
    FROM parts
)

SELECT
    * EXCLUDE (points),
    cast(coalesce(list_sum(points), 0) AS INTEGER) AS sofa,
    6 - list_count(points) AS sofa_missing
FROM listed
