-- One row per prediction: each visit of the cohort, when its first creatinine became known.
-- @key point_id
SELECT
    stay_id AS point_id,  -- Identifies the prediction.
    patient_id,
    admission_id,
    stay_id,
    predict_at  -- Predictors may use only what was known by this time.
FROM emergency.cohort
WHERE excluded_by IS NULL
