-- One row per hospital and concept: in how many ICU stays it is recorded at all. A share of 0 more often means that
-- the hospital sends no such data than that its patients were well.
-- @key hospital_id, concept
-- @hindsight
WITH stays AS (
    SELECT
        stays.*,
        coalesce(admissions.hospital_id, 0) AS hospital_id
    FROM concepts.stay_ends AS stays
    LEFT JOIN core.admissions AS admissions ON stays.admission_id = admissions.admission_id
),

of_patients AS (
    SELECT patient_id, occurred_at, concept FROM core.labs
    UNION ALL
    SELECT patient_id, occurred_at, 'culture' AS concept FROM core.cultures
    UNION ALL
    SELECT patient_id, occurred_at, drug_class AS concept FROM core.drug_orders
),

recorded AS (
    SELECT stays.stay_id, facts.concept
    FROM stays
    INNER JOIN of_patients AS facts
        ON
            stays.patient_id = facts.patient_id
            AND facts.occurred_at BETWEEN stays.entered_at - INTERVAL $first_day_lead_hours HOUR AND stays.ends_at
    UNION
    SELECT stay_id, concept FROM core.vitals
    UNION
    SELECT stay_id, concept FROM core.outputs
    UNION
    SELECT stay_id, concept FROM core.body_sizes
    UNION
    SELECT stay_id, 'gcs' AS concept FROM concepts.gcs
    UNION
    SELECT stay_id, treatment AS concept FROM concepts.support
    UNION
    SELECT stay_id, 'creatinine_stage' AS concept FROM concepts.kdigo
    WHERE relative_reference IS NOT NULL
    UNION
    SELECT stay_id, 'urine_stage' AS concept FROM concepts.kdigo
    WHERE urine_stage IS NOT NULL
    UNION
    SELECT stay_id, 'vasopressor' AS concept FROM core.infusions
    UNION
    SELECT stays.stay_id, 'conditions' AS concept
    FROM stays
    INNER JOIN concepts.conditions AS conditions ON stays.admission_id = conditions.admission_id
    UNION
    SELECT stay_id, CASE WHEN is_proxy THEN 'sepsis_proxy' ELSE 'sepsis' END AS concept
    FROM concepts.sepsis
),

listed AS (
    SELECT concept FROM core.ranges
    WHERE concept <> 'dose'
    UNION
    SELECT unnest(['creatinine_stage', 'urine_stage']) AS concept
    UNION
    SELECT concept FROM recorded
    UNION
    SELECT unnest(['culture', 'antibiotic', 'gcs', 'dialysis', 'ventilation', 'vasopressor', 'conditions']) AS concept
)

SELECT
    stays.hospital_id,
    listed.concept,
    count(*) AS stays,  -- ICU stays at the hospital.
    count(recorded.stay_id) AS covered,  -- Those with at least one record of the concept.
    count(recorded.stay_id) / count(*) AS share  -- Their share.
FROM stays
CROSS JOIN listed
LEFT JOIN recorded ON stays.stay_id = recorded.stay_id AND listed.concept = recorded.concept
GROUP BY stays.hospital_id, listed.concept
