-- One row per ICU stay, with the encounter that it belongs to. An encounter has the id of its first stay.
-- @key member_id
-- @hindsight
WITH ordered AS (
    SELECT
        *,
        max(ends_at) OVER (
            PARTITION BY patient_id ORDER BY entered_at, stay_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS previous_end
    FROM concepts.stay_ends
)

SELECT
    patient_id,
    admission_id,
    stay_id AS member_id,  -- The ICU stay.
    last_value(
        CASE WHEN coalesce(entered_at >= previous_end + INTERVAL $merge_hours HOUR, TRUE) THEN stay_id END IGNORE NULLS
    ) OVER (PARTITION BY patient_id ORDER BY entered_at, stay_id) AS encounter_id,  -- The encounter's first stay.
    entered_at,
    ends_at
FROM ordered
