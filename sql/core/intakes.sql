-- One row per recorded volume in, timed at its end.
SELECT
    patient_id,
    stay_id,
    concept,  -- intake.
    occurred_at,  -- When it was measured.
    known_at,  -- When it was entered.
    value  -- mL.
FROM core.charted(chart := source.intakes)
