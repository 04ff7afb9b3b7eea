-- One row per hospitalisation: its Charlson index by Quan's codes. eICU's rests on a thin past history, and is not
-- comparable with MIMIC-IV's.
-- @key admission_id
-- @hindsight
WITH recorded AS (
    SELECT
        admission_id AS series_id,
        condition
    FROM concepts.conditions
)

SELECT
    admissions.patient_id,
    admissions.admission_id,
    coalesce(scores.charlson, 0) AS charlson  -- Without age points.
FROM core.admissions AS admissions
LEFT JOIN concepts.charlson_index(conditions := recorded) AS scores ON admissions.admission_id = scores.series_id
