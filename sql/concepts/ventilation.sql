-- One row per episode of mechanical ventilation.
-- @hindsight
WITH evidence AS (
    SELECT * FROM concepts.support
    WHERE treatment = 'ventilation'
)

SELECT
    patient_id,
    admission_id,
    stay_id,
    kind,  -- invasive or noninvasive.
    started_at,  -- Its earliest evidence.
    ended_at  -- When its last evidence lapses; null while it goes on.
FROM concepts.episodes(evidence := evidence)
