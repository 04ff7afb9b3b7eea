-- One row per emergency department visit, with the first rule that excludes it.
-- @key stay_id
-- @hindsight
-- @by_patient
WITH first_results AS (
    SELECT visits.stay_id, min((labs.occurred_at, coalesce(labs.known_at, 'infinity'))) AS result
    FROM core.ed_visits AS visits
    INNER JOIN core.labs AS labs
        ON
            visits.patient_id = labs.patient_id
            AND labs.occurred_at BETWEEN visits.arrived_at AND coalesce(visits.departed_at, 'infinity')
    WHERE labs.concept = 'creatinine'
    GROUP BY visits.stay_id
),

visits AS (
    SELECT
        ed_visits.*,
        first_results.stay_id IS NOT NULL AS has_creatinine,
        nullif(first_results.result[2], 'infinity') AS predict_at
    FROM core.ed_visits AS ed_visits
    LEFT JOIN first_results ON ed_visits.stay_id = first_results.stay_id
),

kidney_failure AS (
    SELECT patient_id, min(known_at) AS known_at
    FROM emergency.conditions
    WHERE condition IN ('end_stage_kidney_disease', 'dialysis_dependence')
    GROUP BY patient_id
)

SELECT
    visits.patient_id,
    cast(NULL AS BIGINT) AS admission_id,  -- Always null: having one would tell that the visit ended in admission.
    visits.stay_id,
    visits.predict_at,  -- When its first creatinine became known.
    visits.departed_at,
    cast(arrivals.creatinine AS DOUBLE) AS first_creatinine,  -- mg/dL.
    arrivals.baseline,  -- Baseline creatinine, mg/dL.
    arrivals.baseline_estimated,  -- There was no earlier creatinine.
    arrivals.arrival_stage,  -- KDIGO stage on arrival.
    CASE
        WHEN NOT coalesce(visits.age >= $minimum_age, FALSE) THEN 'adult'
        WHEN NOT visits.has_creatinine THEN 'creatinine_sampled'
        WHEN visits.predict_at IS NULL OR visits.predict_at > visits.departed_at THEN 'known_before_departure'
        WHEN kidney_failure.known_at <= coalesce(visits.departed_at, 'infinity') THEN 'no_kidney_failure'
        WHEN NOT coalesce(arrivals.baseline < $highest_baseline, FALSE) THEN 'baseline'
        WHEN NOT coalesce(arrivals.arrival_stage < 3, FALSE) THEN 'below_stage_3'
    END AS excluded_by  -- The attrition step that it fails; null for the cohort.
FROM visits
LEFT JOIN emergency.arrivals(visits := visits) AS arrivals ON visits.stay_id = arrivals.stay_id
LEFT JOIN kidney_failure ON visits.patient_id = kidney_failure.patient_id
