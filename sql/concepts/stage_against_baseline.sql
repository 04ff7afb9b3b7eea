-- The rows of `results` (with creatinine and baseline), each with its KDIGO stage against that baseline.
-- @template
SELECT
    *,
    creatinine_stage(
        creatinine, baseline, is_creatinine_rise(creatinine, baseline, baseline, $absolute_rise, $relative_rise),
        $stage2_ratio, $stage3_ratio, $stage3_creatinine, TRUE
    ) AS stage
FROM results
