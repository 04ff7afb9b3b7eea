-- One row per window (see window_values.sql) and condition on record for it.
-- Hindsight adds the codes that the window's own hospitalisation is given later.
-- @template
SELECT DISTINCT
    windows.window_id,
    conditions.condition
FROM windows
INNER JOIN concepts.conditions AS conditions ON windows.patient_id = conditions.patient_id
WHERE
    conditions.known_at BETWEEN windows.ends_at - INTERVAL $history_years YEAR
    AND coalesce(windows.known_by, windows.ends_at)
    OR (windows.known_by IS NULL AND windows.admission_id = conditions.admission_id)
