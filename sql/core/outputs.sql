-- One row per recorded volume out, since the previous record.
SELECT
    patient_id,
    stay_id,
    concept,  -- urine, other_output, or irrigant, which went in and is to be subtracted from urine.
    occurred_at,  -- When it was measured.
    known_at,  -- When it was entered.
    value  -- mL.
FROM core.charted(chart := source.outputs)
