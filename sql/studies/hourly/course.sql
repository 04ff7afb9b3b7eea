-- One row per measurement that can move an encounter's stage, by hours since entry: what a plot of its course needs.
-- @hindsight
SELECT
    cohort.patient_id,
    cohort.stay_id,
    hour_slot(cohort.stay_id, 0) AS point_id,  -- The same for all of the encounter's rows.
    hours_between(cohort.entered_at, kdigo.occurred_at) AS hour,
    cast(kdigo.creatinine AS DOUBLE) AS creatinine,  -- mg/dL.
    kdigo.urine_rate_6h,  -- mL/kg/h.
    greatest(kdigo.held_creatinine_stage, kdigo.held_urine_stage) AS stage  -- By creatinine or urine.
FROM concepts.kdigo AS kdigo
INNER JOIN hourly.members AS members ON kdigo.stay_id = members.member_id
INNER JOIN hourly.cohort AS cohort ON members.encounter_id = cohort.stay_id
WHERE cohort.excluded_by IS NULL AND kdigo.occurred_at >= members.entered_at
