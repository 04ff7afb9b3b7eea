-- One row per episode of dialysis. A catheter is not dialysis. Episodes of different kinds may overlap.
-- @hindsight
WITH evidence AS (
    SELECT * FROM concepts.support
    WHERE treatment = 'dialysis'
)

SELECT
    patient_id,
    admission_id,
    stay_id,
    kind,  -- continuous, intermittent, peritoneal or unknown.
    started_at,  -- Its earliest evidence.
    ended_at  -- When its last evidence lapses; null while it goes on.
FROM concepts.episodes(evidence := evidence)
