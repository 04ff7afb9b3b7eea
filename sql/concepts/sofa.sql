-- One row per window in `extremes` (see window_extremes.sql) with a SOFA measurement: the score and its six parts.
-- A missing part is null and scores 0.
-- @template
WITH parts AS (
    SELECT
        window_id,
        max(points) FILTER (WHERE part = 'sofa_respiration') AS sofa_respiration,
        max(points) FILTER (WHERE part = 'sofa_coagulation') AS sofa_coagulation,
        max(points) FILTER (WHERE part = 'sofa_liver') AS sofa_liver,
        max(points) FILTER (WHERE part = 'sofa_cardiovascular') AS sofa_cardiovascular,
        max(points) FILTER (WHERE part = 'sofa_cns') AS sofa_cns,
        max(points) FILTER (WHERE part = 'sofa_renal') AS sofa_renal
    FROM concepts.score_tests(extremes := extremes)
    WHERE score = 'sofa'
    GROUP BY window_id
)

SELECT * FROM concepts.sofa_total(parts := parts)
