-- One row per patient in the study: their first eligible ICU stay.
-- @key patient_id
-- @hindsight
SELECT
    septic.*,
    eligibility.stage
FROM crrt.septic_stays AS septic
INNER JOIN crrt.eligibility AS eligibility ON septic.stay_id = eligibility.stay_id
WHERE eligibility.excluded_by IS NULL
