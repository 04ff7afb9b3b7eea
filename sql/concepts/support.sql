-- One row per piece of evidence of dialysis or ventilation, from procedure records and from charted settings.
SELECT
    patient_id,
    admission_id,
    stay_id,
    treatment,  -- dialysis or ventilation.
    kind,  -- As in core.procedures.
    occurred_at,  -- From when it shows the treatment.
    known_at,  -- When it was entered.
    ended_at  -- Until when; null while it goes on.
FROM (
    SELECT * FROM core.procedures
    UNION ALL
    SELECT * FROM core.charted_support
)
