-- One row per definition of AKI: `kdigo`, and every combination of drop threshold, baseline and absolute increase.
-- @key definition
WITH drops AS (SELECT unnest(range(7)) AS tenths),

baselines AS (SELECT unnest(['min', 'median', 'mean']) AS baseline),

increases AS (
    SELECT
        unnest(generate_series(
            cast(100 * $lowest_increase AS BIGINT), cast(100 * $highest_increase AS BIGINT)
        )) AS hundredths
),

combinations AS (
    SELECT
        cast(drops.tenths AS DECIMAL(2, 0)) * 0.1 AS drop_threshold,
        baselines.baseline,
        cast(increases.hundredths AS DECIMAL(4, 0)) * 0.01 AS absolute_increase
    FROM drops
    CROSS JOIN baselines
    CROSS JOIN increases
)

SELECT
    CASE
        WHEN drop_threshold = 0.3 AND baseline = 'min' AND absolute_increase = $refined_increase THEN 'refined'
        ELSE concat_ws('-', drop_threshold, baseline, absolute_increase)
    END AS definition,  -- kdigo, refined, or a name such as 0.2-median-0.25.
    concat_ws('-', drop_threshold, baseline) AS cell,  -- Its partition of the model sweep.
    drop_threshold,  -- A value more than this below its week's median is a dip, mg/dL.
    baseline,  -- How a window's other values become a baseline.
    absolute_increase  -- The least rise over that baseline, mg/dL.
FROM combinations
UNION ALL
SELECT 'kdigo' AS definition, NULL AS cell, NULL AS drop_threshold, 'min' AS baseline, NULL AS absolute_increase
