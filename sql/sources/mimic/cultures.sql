-- One row per specimen. The file has a row for each test, organism and antibiotic.
SELECT
    subject_id AS patient_id,
    coalesce(min(charttime), min(chartdate)) AS occurred_at,
    coalesce(min(charttime), min(chartdate) + INTERVAL 1 DAY) AS known_at
FROM raw_mimic.microbiologyevents
GROUP BY subject_id, micro_specimen_id
