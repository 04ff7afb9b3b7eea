-- One row per series that has a fixed baseline creatinine under the `baseline` option; none under a rolling one.
-- `results` has series_id, occurred_at and value, from `prior_baseline_days` before admission on.
-- `subjects` has one row per series_id, with admitted_at, age, sex and given_baseline.
-- @template
WITH samples AS (
    SELECT
        results.series_id,
        results.occurred_at,
        subjects.admitted_at,
        cast(median(results.value) AS DECIMAL(13, 6)) AS creatinine
    FROM results
    INNER JOIN subjects ON results.series_id = subjects.series_id
    WHERE $baseline IN ('first_of_admission', 'prior_median')
    GROUP BY results.series_id, results.occurred_at, subjects.admitted_at
)

SELECT
    series_id,
    min(occurred_at) AS applies_from,  -- Earlier results keep the rolling reference; null if it applies to all.
    arg_min(creatinine, occurred_at) AS baseline  -- What ratios are measured from.
FROM samples
WHERE $baseline = 'first_of_admission' AND occurred_at >= admitted_at
GROUP BY series_id
UNION ALL
SELECT
    series_id,
    admitted_at AS applies_from,
    median(creatinine) AS baseline
FROM samples
WHERE
    $baseline = 'prior_median'
    AND occurred_at >= admitted_at - INTERVAL $prior_baseline_days DAY AND occurred_at < admitted_at
GROUP BY series_id, admitted_at
UNION ALL
SELECT
    series_id,
    NULL AS applies_from,
    exact_decimal(creatinine_at_egfr($assumed_egfr, age, sex)) AS baseline
FROM subjects
WHERE $baseline = 'back_calculated' AND age IS NOT NULL AND sex IN ('F', 'M')
UNION ALL
SELECT
    series_id,
    NULL AS applies_from,
    exact_decimal(given_baseline) AS baseline
FROM subjects
WHERE $baseline = 'given' AND given_baseline IS NOT NULL
