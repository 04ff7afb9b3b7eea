-- One row per prediction: the audit subsets that it belongs to.
-- @key point_id
-- @hindsight
SELECT
    features.point_id,
    features.age < $older_from_age AS younger,  -- Age under $older_from_age.
    features.age >= $older_from_age AS older,  -- Age $older_from_age or over.
    coalesce(features.male = 0, FALSE) AS female,  -- Female.
    coalesce(features.male = 1, FALSE) AS male,  -- Male.
    cohort.stage = 1 AS stage_1,  -- KDIGO stage 1.
    cohort.stage = 2 AS stage_2,  -- KDIGO stage 2.
    cohort.stage = 3 AS stage_3  -- KDIGO stage 3.
FROM crrt.features AS features
INNER JOIN crrt.cohort AS cohort ON features.stay_id = cohort.stay_id
