-- One row per ICU stay: the time over which its kidney function is followed.
-- @key stay_id
-- @hindsight
SELECT
    patient_id,
    admission_id,
    stay_id,
    age,  -- Years, at ICU entry.
    entered_at - INTERVAL $kdigo_history_days DAY AS starts_at,  -- Some days before ICU entry.
    coalesce(exited_at, 'infinity') AS ends_at  -- ICU exit; infinity while the stay goes on.
FROM core.stays
