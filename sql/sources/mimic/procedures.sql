-- One row per dialysis or ventilation procedure.
SELECT
    events.subject_id AS patient_id,
    events.hadm_id AS admission_id,
    events.stay_id,
    items.treatment,
    items.kind,
    events.starttime AS occurred_at,
    events.storetime AS stored_at,
    events.endtime AS ended_at
FROM raw_mimic.procedureevents AS events
INNER JOIN mimic.procedure_items AS items ON events.itemid = items.itemid
