-- One row per plausible weight or height.
SELECT
    patient_id,
    stay_id,
    concept,  -- weight or height.
    occurred_at,  -- When it was measured.
    known_at,  -- When it was entered.
    value  -- kg or cm.
FROM core.charted(chart := source.body_sizes)
