-- One row per prescribed drug. BASE rows are the fluid that carries it.
SELECT
    prescriptions.subject_id AS patient_id,
    prescriptions.hadm_id AS admission_id,
    prescriptions.drug AS product,
    coalesce(routes.route, 'other') AS route,
    poe.ordertime AS ordered_at,
    prescriptions.starttime AS starts_at
FROM raw_mimic.prescriptions AS prescriptions
LEFT JOIN raw_mimic.poe AS poe ON prescriptions.poe_id = poe.poe_id
LEFT JOIN mimic.routes AS routes ON upper(trim(prescriptions.route)) = routes.spelling
WHERE prescriptions.drug_type IS DISTINCT FROM 'BASE'
