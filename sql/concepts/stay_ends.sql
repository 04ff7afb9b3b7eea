-- One row per ICU stay: its exit, or while it goes on the last moment that its record reaches.
-- @key stay_id
-- @hindsight
WITH open_stays AS (
    SELECT
        stays.stay_id,
        max(vitals.known_at) AS last_seen_at
    FROM core.stays AS stays
    INNER JOIN core.vitals AS vitals ON stays.stay_id = vitals.stay_id
    WHERE stays.exited_at IS NULL
    GROUP BY stays.stay_id
)

SELECT
    stays.patient_id,
    stays.admission_id,
    stays.stay_id,
    stays.entered_at,
    greatest(stays.entered_at, stays.exited_at, open_stays.last_seen_at) AS ends_at  -- Exit, or the last entry so far.
FROM core.stays AS stays
LEFT JOIN open_stays ON stays.stay_id = open_stays.stay_id
WHERE stays.entered_at IS NOT NULL
