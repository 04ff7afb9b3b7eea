-- One row per prediction: the audit subsets that it belongs to.
-- @key point_id
-- @hindsight
SELECT
    outcomes.point_id,
    outcomes.ended_by_horizon AS full_follow_up,  -- Full $horizon_hours h of follow-up.
    coalesce(
        outcomes.hours_from_last_creatinine <= $recent_creatinine_hours, FALSE
    ) AS recent_creatinine,  -- Last creatinine within $recent_creatinine_hours h of the end.
    coalesce(
        outcomes.hours_from_last_creatinine <= $very_recent_creatinine_hours, FALSE
    ) AS very_recent_creatinine,  -- Last creatinine within $very_recent_creatinine_hours h of the end.
    NOT outcomes.rise_before_icu AS no_rise_before_icu,  -- No rise before ICU entry.
    NOT outcomes.dialysis_in_window AS no_dialysis,  -- No dialysis during follow-up.
    NOT outcomes.late_result AS no_late_result,  -- No late result.
    features.age < $older_from_age AS younger,  -- Age under $older_from_age.
    features.age >= $older_from_age AS older,  -- Age $older_from_age or over.
    coalesce(features.male = 0, FALSE) AS female,  -- Female.
    coalesce(features.male = 1, FALSE) AS male,  -- Male.
    features.albumin_count > 0 AS albumin_measured,  -- Albumin measured.
    features.albumin_count = 0 AS albumin_not_measured,  -- Albumin not measured.
    outcomes.window_creatinine_count
    BETWEEN 1 AND $many_creatinines - 1 AS few_creatinines,  -- Fewer than $many_creatinines creatinines in follow-up.
    outcomes.window_creatinine_count
    >= $many_creatinines AS many_creatinines  -- $many_creatinines or more creatinines in follow-up.
FROM landmark.outcomes AS outcomes
INNER JOIN landmark.features AS features ON outcomes.point_id = features.point_id
