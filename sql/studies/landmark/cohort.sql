-- One row per patient: their first ICU stay, with the first rule that excluded them.
-- @key patient_id
-- @hindsight
SELECT
    eligibility.patient_id,
    eligibility.admission_id,
    eligibility.stay_id,
    eligibility.landmark_at,
    eligibility.excluded_by IS NULL AS eligible,  -- Whether they get a prediction, outcome seen or not.
    coalesce(
        eligibility.excluded_by, CASE WHEN outcomes.label IS NULL THEN 'ascertained' END
    ) AS excluded_by  -- The attrition step that they fail; null for the analysed cohort.
FROM landmark.eligibility AS eligibility
LEFT JOIN landmark.outcomes AS outcomes ON eligibility.stay_id = outcomes.stay_id
