-- One row per prediction: 46 predictors, from rows both sampled and known by the landmark.
-- @key point_id
WITH known_results AS (
    SELECT
        points.point_id,
        labs.concept,
        labs.occurred_at,
        median(labs.value) AS value
    FROM landmark.points AS points
    INNER JOIN core.stays AS stays ON points.stay_id = stays.stay_id
    INNER JOIN core.labs AS labs
        ON points.patient_id = labs.patient_id AND labs.occurred_at BETWEEN stays.entered_at AND points.predict_at
    WHERE stands_at(labs.known_at, labs.superseded_at, points.predict_at)
    GROUP BY points.point_id, labs.concept, labs.occurred_at
),

lab_summaries AS (
    SELECT *
    FROM known_results
    PIVOT (
        cast(arg_max(value, occurred_at) AS DOUBLE) AS last,
        cast(min(value) AS DOUBLE) AS min,
        cast(max(value) AS DOUBLE) AS max,
        count(value) AS count
        FOR concept IN (
            'creatinine', 'bun', 'sodium', 'potassium', 'bicarbonate', 'glucose', 'wbc', 'hemoglobin', 'platelets',
            'albumin'
        )
    )
),

creatinine_course AS (
    SELECT
        point_id,
        arg_min(value, occurred_at) AS earliest,
        arg_max(value, occurred_at) AS latest
    FROM known_results
    WHERE concept = 'creatinine'
    GROUP BY point_id
),

vancomycin AS (
    SELECT DISTINCT points.point_id
    FROM landmark.points AS points
    INNER JOIN core.drug_orders AS orders
        ON points.admission_id = orders.admission_id AND points.predict_at >= orders.known_at
    WHERE orders.drug = 'vancomycin' AND orders.route = 'intravenous'
)

SELECT
    points.point_id,
    points.patient_id,
    points.admission_id,
    points.stay_id,
    least(stays.age, $age_cap) AS age,  -- Age, years.
    cast(patients.sex = 'M' AS INTEGER) AS male,  -- Male.
    greatest(hours_between(admissions.admitted_at, stays.entered_at), 0) AS hours_to_icu,  -- Admission to ICU, hours.
    cast(vancomycin.point_id IS NOT NULL AS INTEGER) AS vancomycin_order,  -- Intravenous vancomycin ordered.
    labs.creatinine_last,  -- Last creatinine, mg/dL.
    labs.creatinine_min,  -- Lowest creatinine, mg/dL.
    labs.creatinine_max,  -- Highest creatinine, mg/dL.
    coalesce(labs.creatinine_count, 0) AS creatinine_count,  -- Tests of creatinine.
    labs.bun_last,  -- Last urea nitrogen, mg/dL.
    labs.bun_min,  -- Lowest urea nitrogen, mg/dL.
    labs.bun_max,  -- Highest urea nitrogen, mg/dL.
    coalesce(labs.bun_count, 0) AS bun_count,  -- Tests of urea nitrogen.
    labs.sodium_last,  -- Last sodium, mmol/L.
    labs.sodium_min,  -- Lowest sodium, mmol/L.
    labs.sodium_max,  -- Highest sodium, mmol/L.
    coalesce(labs.sodium_count, 0) AS sodium_count,  -- Tests of sodium.
    labs.potassium_last,  -- Last potassium, mmol/L.
    labs.potassium_min,  -- Lowest potassium, mmol/L.
    labs.potassium_max,  -- Highest potassium, mmol/L.
    coalesce(labs.potassium_count, 0) AS potassium_count,  -- Tests of potassium.
    labs.bicarbonate_last,  -- Last bicarbonate, mmol/L.
    labs.bicarbonate_min,  -- Lowest bicarbonate, mmol/L.
    labs.bicarbonate_max,  -- Highest bicarbonate, mmol/L.
    coalesce(labs.bicarbonate_count, 0) AS bicarbonate_count,  -- Tests of bicarbonate.
    labs.glucose_last,  -- Last glucose, mg/dL.
    labs.glucose_min,  -- Lowest glucose, mg/dL.
    labs.glucose_max,  -- Highest glucose, mg/dL.
    coalesce(labs.glucose_count, 0) AS glucose_count,  -- Tests of glucose.
    labs.wbc_last,  -- Last white cells, 10³/µL.
    labs.wbc_min,  -- Lowest white cells, 10³/µL.
    labs.wbc_max,  -- Highest white cells, 10³/µL.
    coalesce(labs.wbc_count, 0) AS wbc_count,  -- Tests of white cells.
    labs.hemoglobin_last,  -- Last hemoglobin, g/dL.
    labs.hemoglobin_min,  -- Lowest hemoglobin, g/dL.
    labs.hemoglobin_max,  -- Highest hemoglobin, g/dL.
    coalesce(labs.hemoglobin_count, 0) AS hemoglobin_count,  -- Tests of hemoglobin.
    labs.platelets_last,  -- Last platelets, 10³/µL.
    labs.platelets_min,  -- Lowest platelets, 10³/µL.
    labs.platelets_max,  -- Highest platelets, 10³/µL.
    coalesce(labs.platelets_count, 0) AS platelets_count,  -- Tests of platelets.
    labs.albumin_last,  -- Last albumin, g/dL.
    labs.albumin_min,  -- Lowest albumin, g/dL.
    labs.albumin_max,  -- Highest albumin, g/dL.
    coalesce(labs.albumin_count, 0) AS albumin_count,  -- Tests of albumin.
    cast(course.earliest AS DOUBLE) AS creatinine_first,  -- First creatinine, mg/dL.
    cast(course.latest - course.earliest AS DOUBLE) AS creatinine_change  -- Change in creatinine, mg/dL.
FROM landmark.points AS points
INNER JOIN core.stays AS stays ON points.stay_id = stays.stay_id
LEFT JOIN core.patients AS patients ON points.patient_id = patients.patient_id
LEFT JOIN core.admissions AS admissions ON points.admission_id = admissions.admission_id
LEFT JOIN lab_summaries AS labs ON points.point_id = labs.point_id
LEFT JOIN creatinine_course AS course ON points.point_id = course.point_id
LEFT JOIN vancomycin ON points.point_id = vancomycin.point_id
