-- The KDIGO stage of each window, by the study's criteria.
-- @template
SELECT
    window_id,
    CASE $aki_criteria
        WHEN 'creatinine' THEN creatinine_stage ELSE greatest(creatinine_stage, urine_stage)
    END AS stage
FROM concepts.window_kdigo(windows := windows)
