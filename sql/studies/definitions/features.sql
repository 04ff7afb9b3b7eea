-- One row per admission and 24 h, from what was known at the end of that period.
-- MIMIC-IV and eICU chart vital signs only in the ICU, so on their wards those columns are empty.
-- @key point_id
-- @by_patient
WITH windows AS (
    SELECT
        point_id AS window_id,
        patient_id,
        admission_id,
        predict_at - INTERVAL $carry_days DAY AS starts_at,
        predict_at AS ends_at,
        predict_at AS known_by
    FROM definitions.points
),

results AS (
    SELECT
        window_id,
        concept,
        cast(arg_max(value, occurred_at) AS DOUBLE) AS latest,
        cast(min(value) AS DOUBLE) AS lowest
    FROM concepts.window_labs(windows := windows, period_hours := 168)
    GROUP BY window_id, concept
),

labs AS (
    SELECT *
    FROM (SELECT window_id, concept, latest FROM results) AS carried
    PIVOT (
        max(latest) FOR concept IN (
            'creatinine', 'bun', 'sodium', 'potassium', 'chloride', 'bicarbonate', 'glucose', 'calcium', 'wbc',
            'hemoglobin', 'platelets', 'albumin', 'bilirubin', 'inr', 'lactate'
        )
    )
),

days AS (
    SELECT window_id, patient_id, ends_at - INTERVAL 24 HOUR AS starts_at, ends_at FROM windows
),

vitals AS (
    SELECT
        periods.window_id,
        cast(max(chart.value) FILTER (WHERE chart.concept = 'heart_rate') AS DOUBLE) AS heart_rate,
        cast(max(chart.value) FILTER (WHERE chart.concept = 'systolic_pressure') AS DOUBLE) AS systolic_pressure,
        cast(max(chart.value) FILTER (WHERE chart.concept = 'diastolic_pressure') AS DOUBLE) AS diastolic_pressure,
        cast(max(chart.value) FILTER (WHERE chart.concept = 'respiratory_rate') AS DOUBLE) AS respiratory_rate,
        cast(max(chart.value) FILTER (WHERE chart.concept = 'temperature') AS DOUBLE) AS temperature
    FROM concepts.window_periods(windows := days, period_hours := 24) AS periods
    INNER JOIN core.vitals AS chart
        ON
            periods.patient_id = chart.patient_id AND periods.period = period_of(chart.occurred_at, 24)
            AND chart.occurred_at > periods.starts_at AND chart.known_at <= periods.ends_at
    GROUP BY periods.window_id
),

drugs AS (
    SELECT windows.window_id, list(DISTINCT orders.drug_class) AS kinds
    FROM windows
    INNER JOIN core.drug_orders AS orders
        ON
            windows.admission_id = orders.admission_id
            AND orders.known_at BETWEEN windows.ends_at - INTERVAL $drug_days DAY AND windows.ends_at
    WHERE orders.route <> 'local'
    GROUP BY windows.window_id
),

conditions AS (
    SELECT window_id AS series_id, condition FROM concepts.known_conditions(windows := windows)
),

history AS (
    SELECT series_id, list(condition) AS kinds FROM conditions
    GROUP BY series_id
)

SELECT
    points.point_id,
    points.patient_id,
    points.admission_id,
    points.stay_id,
    least(admissions.age, $age_cap) AS age,  -- Age, years.
    cast(patients.sex = 'M' AS INTEGER) AS male,  -- Male.
    labs.creatinine,  -- Creatinine, mg/dL.
    labs.bun,  -- Urea nitrogen, mg/dL.
    labs.sodium,  -- Sodium, mmol/L.
    labs.potassium,  -- Potassium, mmol/L.
    labs.chloride,  -- Chloride, mmol/L.
    labs.bicarbonate,  -- Bicarbonate, mmol/L.
    labs.glucose,  -- Glucose, mg/dL.
    labs.calcium,  -- Calcium, mg/dL.
    labs.wbc,  -- White cells, 10³/µL.
    labs.hemoglobin,  -- Hemoglobin, g/dL.
    labs.platelets,  -- Platelets, 10³/µL.
    labs.albumin,  -- Albumin, g/dL.
    labs.bilirubin,  -- Bilirubin, mg/dL.
    labs.inr,  -- INR.
    labs.lactate,  -- Lactate, mmol/L.
    creatinine.lowest AS creatinine_min,  -- Lowest creatinine of $carry_days days, mg/dL.
    vitals.heart_rate AS heart_rate_max,  -- Highest heart rate, /min.
    vitals.systolic_pressure AS systolic_pressure_max,  -- Highest systolic pressure, mmHg.
    vitals.diastolic_pressure AS diastolic_pressure_max,  -- Highest diastolic pressure, mmHg.
    vitals.respiratory_rate AS respiratory_rate_max,  -- Highest respiratory rate, /min.
    vitals.temperature AS temperature_max,  -- Highest temperature, °C.
    is_listed('antibiotic', drugs.kinds) AS antibiotic,  -- Antibiotic ordered within $drug_days days.
    is_listed('diuretic', drugs.kinds) AS diuretic,  -- Diuretic ordered within $drug_days days.
    is_listed('nephrotoxin', drugs.kinds) AS nephrotoxin,  -- Nephrotoxic drug ordered within $drug_days days.
    is_listed('hypertension', history.kinds) AS prior_hypertension,  -- Prior hypertension.
    is_listed('heart_failure', history.kinds) AS prior_heart_failure,  -- Prior heart failure.
    is_listed('chronic_kidney_disease', history.kinds) AS prior_chronic_kidney_disease,  -- Prior kidney disease.
    is_listed('diabetes', history.kinds) AS prior_diabetes,  -- Prior diabetes.
    is_listed('mild_liver_disease', history.kinds) AS prior_mild_liver_disease,  -- Prior mild liver disease.
    is_listed('cancer', history.kinds) AS prior_cancer,  -- Prior cancer.
    coalesce(scores.charlson, 0) AS charlson  -- Charlson index from what was on record.
FROM definitions.points AS points
INNER JOIN core.admissions AS admissions ON points.admission_id = admissions.admission_id
LEFT JOIN core.patients AS patients ON points.patient_id = patients.patient_id
LEFT JOIN labs ON points.point_id = labs.window_id
LEFT JOIN results AS creatinine ON points.point_id = creatinine.window_id AND creatinine.concept = 'creatinine'
LEFT JOIN vitals ON points.point_id = vitals.window_id
LEFT JOIN drugs ON points.point_id = drugs.window_id
LEFT JOIN history ON points.point_id = history.series_id
LEFT JOIN concepts.charlson_index(conditions := conditions) AS scores ON points.point_id = scores.series_id
