-- One row per patient: their first ICU stay, chosen before any other rule, and the times that the study hangs on.
-- @key patient_id
-- @hindsight
SELECT
    stays.patient_id,
    stays.admission_id,
    stays.stay_id,
    stays.age,
    stays.entered_at,
    stays.exited_at,
    admissions.discharged_at,
    admissions.died_at,
    greatest(
        least(admissions.admitted_at, stays.entered_at), stays.entered_at - INTERVAL $history_days DAY
    ) AS history_from,  -- Start of the creatinine history.
    stays.entered_at + INTERVAL $landmark_hours HOUR AS landmark_at,  -- When the prediction is made.
    landmark_at + INTERVAL $horizon_hours HOUR AS horizon_at,  -- The latest end of follow-up.
    least(
        horizon_at, stays.exited_at, admissions.discharged_at, admissions.died_at
    ) AS ends_at  -- End of follow-up.
FROM core.stays AS stays
LEFT JOIN core.admissions AS admissions ON stays.admission_id = admissions.admission_id
QUALIFY row_number() OVER (
    PARTITION BY stays.patient_id ORDER BY stays.entered_at, stays.visit_number, stays.stay_id
) = 1
