-- One row per rate of an infusion. A bolus has no rate, and is left out.
SELECT
    stays.subject_id AS patient_id,
    stays.hadm_id AS admission_id,
    events.stay_id,
    items.drug,
    events.starttime AS occurred_at,
    events.storetime AS stored_at,
    events.endtime AS ended_at,
    events.rate,
    events.rateuom AS unit,
    events.patientweight AS weight
FROM raw_mimic.inputevents AS events
INNER JOIN mimic.infusion_items AS items ON events.itemid = items.itemid
INNER JOIN raw_mimic.icustays AS stays ON events.stay_id = stays.stay_id
WHERE events.rate IS NOT NULL
