-- One row per ended encounter and target: what sampling cases and controls needs to know.
-- @key stay_id, target
-- @hindsight
WITH charted AS (
    SELECT stay_id, list_sort(list(cast(point_id - hour_slot(stay_id, 0) AS INTEGER))) AS hours
    FROM hourly.features
    WHERE weight IS NOT NULL AND urine_6h IS NOT NULL
    GROUP BY stay_id
)

SELECT
    cohort.patient_id,
    cohort.admission_id,
    cohort.stay_id,
    unnest(['any', 'severe']) AS target,
    unnest([cohort.any_onset_hour, cohort.severe_onset_hour]) AS onset_hour,  -- Null for a control.
    unnest([$any_lead_hours, $severe_lead_hours]) AS lead_hours,
    unnest([$any_early_hours, $severe_early_hours]) AS early_hours,
    cohort.hours,  -- The encounter's length.
    cohort.highest_stage,
    coalesce(charted.hours, []) AS charted_hours,  -- The hours with a weight and an assessable urine window.
    list_min(charted.hours) AS ready_hour,  -- The first of them.
    hour_slot(cohort.stay_id, 0) AS hour_zero  -- Plus an hour, this is that hour's point_id.
FROM hourly.cohort AS cohort
LEFT JOIN charted ON cohort.stay_id = charted.stay_id
WHERE cohort.excluded_by IS NULL AND NOT cohort.is_open
