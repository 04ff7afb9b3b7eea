-- One row per charted ventilator or dialysis setting. Catheter care is not among them.
SELECT
    stays.subject_id AS patient_id,
    stays.hadm_id AS admission_id,
    events.stay_id,
    items.treatment,
    items.kind,
    events.charttime AS occurred_at,
    events.storetime AS stored_at
FROM raw_mimic.chartevents AS events
INNER JOIN mimic.support_meanings AS items
    ON events.itemid = items.itemid AND coalesce(events.value, '') = items.spelling
INNER JOIN raw_mimic.icustays AS stays ON events.stay_id = stays.stay_id
