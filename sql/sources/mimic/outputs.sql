-- One row per output record.
SELECT
    stays.subject_id AS patient_id,
    events.stay_id,
    coalesce(items.concept, 'other_output') AS concept,
    events.charttime AS occurred_at,
    events.storetime AS stored_at,
    events.value
FROM raw_mimic.outputevents AS events
LEFT JOIN mimic.output_items AS items ON events.itemid = items.itemid
LEFT JOIN raw_mimic.icustays AS stays ON events.stay_id = stays.stay_id
