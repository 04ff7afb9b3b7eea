-- One row per admission and definition under which it has AKI. With no row, it has none under that definition.
-- @key admission_id, definition
-- @hindsight
-- @by_patient
SELECT
    patient_id,
    admission_id,
    definition,  -- As in definitions.grid.
    onset_at,  -- The first creatinine that meets it.
    onset_hour,  -- The same in hours from admission.
    stage  -- The highest KDIGO stage of the creatinines that meet it.
FROM definitions.cases(grid := definitions.grid)
