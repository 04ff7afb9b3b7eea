-- One row per ICU stay with sepsis: the times that the study hangs on.
-- @key stay_id
-- @hindsight
WITH crrt_starts AS (
    SELECT admission_id, min(started_at) AS started_at
    FROM concepts.dialysis
    WHERE kind = 'continuous'
    GROUP BY admission_id
)

SELECT
    sepsis.patient_id,
    sepsis.admission_id,
    sepsis.stay_id,
    sepsis.onset_at,
    sepsis.known_at AS sepsis_known_at,  -- When the sepsis could first be recognised.
    sepsis.is_proxy,
    sepsis.onset_at + INTERVAL $landmark_hours HOUR AS landmark_at,  -- When the prediction is made.
    sepsis.onset_at + INTERVAL $horizon_days DAY AS horizon_at,  -- The latest end of follow-up.
    crrt_starts.started_at AS crrt_at,  -- The first CRRT of the hospitalisation.
    stays.exited_at,
    admissions.discharged_at,
    admissions.died_at,
    least(stays.exited_at, admissions.discharged_at, admissions.died_at) AS left_at,  -- The first of those three.
    ends.ends_at AS seen_until  -- Exit, or how far the record of an open stay reaches.
FROM concepts.sepsis AS sepsis
INNER JOIN core.stays AS stays ON sepsis.stay_id = stays.stay_id
INNER JOIN concepts.stay_ends AS ends ON sepsis.stay_id = ends.stay_id
LEFT JOIN core.admissions AS admissions ON sepsis.admission_id = admissions.admission_id
LEFT JOIN crrt_starts ON sepsis.admission_id = crrt_starts.admission_id
