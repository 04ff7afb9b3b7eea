-- One row per prediction: each patient of the cohort at their landmark.
-- @key point_id
SELECT
    stay_id AS point_id,  -- Identifies the prediction.
    patient_id,
    admission_id,
    stay_id,
    landmark_at AS predict_at  -- Predictors may use only what was known by this time.
FROM crrt.cohort
