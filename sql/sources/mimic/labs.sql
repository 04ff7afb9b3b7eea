-- One row per result. Many carry no admission id, so results are tied to the patient alone.
SELECT
    labevents.subject_id AS patient_id,
    items.concept,
    labevents.charttime AS occurred_at,
    labevents.storetime AS stored_at,
    cast(NULL AS TIMESTAMP) AS revised_at,
    labevents.valuenum AS value
FROM raw_mimic.labevents AS labevents
INNER JOIN mimic.lab_dictionary AS items ON labevents.itemid = items.itemid
