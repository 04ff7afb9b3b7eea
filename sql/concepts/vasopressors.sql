-- One row per episode of a vasopressor or inotrope, whatever its dose.
-- @hindsight
WITH evidence AS (
    SELECT
        *,
        drug AS kind
    FROM core.infusions
)

SELECT
    patient_id,
    admission_id,
    stay_id,
    kind,  -- The drug.
    started_at,  -- Its earliest evidence.
    ended_at  -- When its last evidence lapses; null while it goes on.
FROM concepts.episodes(evidence := evidence)
