-- One row per prediction: predictors from rows that occurred since sepsis onset and were known by the landmark.
-- Body size, KDIGO's look-backs and SAPS II's chronic diseases may be older.
-- @key point_id
WITH windows AS (
    SELECT
        point_id AS window_id,
        patient_id,
        admission_id,
        stay_id,
        predict_at - INTERVAL $landmark_hours HOUR AS starts_at,
        predict_at AS ends_at,
        predict_at AS known_by
    FROM crrt.points
),

extremes AS (
    SELECT * FROM concepts.window_severity(windows := windows)
),

measured AS (
    SELECT *
    FROM extremes
    PIVOT (
        cast(min(lowest) AS DOUBLE) AS min,
        cast(max(highest) AS DOUBLE) AS max
        FOR concept IN (
            'heart_rate', 'mean_pressure', 'respiratory_rate', 'temperature', 'spo2', 'lactate', 'ph', 'pf_ratio',
            'rbc', 'rdw', 'wbc', 'platelets', 'hemoglobin', 'bun', 'creatinine', 'potassium', 'sodium', 'bicarbonate',
            'glucose', 'albumin', 'bilirubin', 'inr', 'urine'
        )
    )
)

SELECT
    points.point_id,
    points.patient_id,
    points.admission_id,
    points.stay_id,
    least(stays.age, $age_cap) AS age,  -- Age, years.
    cast(patients.sex = 'M' AS INTEGER) AS male,  -- Male.
    cast(sizes.height_cm AS DOUBLE) AS height,  -- Height, cm.
    cast(sizes.weight_kg AS DOUBLE) AS weight,  -- Weight, kg.
    cast(sizes.bmi AS DOUBLE) AS bmi,  -- Body mass index, kg/m².
    scores.sofa,  -- SOFA.
    scores.lods,  -- LODS.
    scores.sapsii,  -- SAPS II.
    scores.sirs,  -- SIRS criteria.
    stages.stage AS kdigo_stage,  -- KDIGO stage.
    measured.urine_max AS urine_ml,  -- Urine, mL.
    measured.heart_rate_min,  -- Lowest heart rate, /min.
    measured.heart_rate_max,  -- Highest heart rate, /min.
    measured.mean_pressure_min,  -- Lowest mean pressure, mmHg.
    measured.mean_pressure_max,  -- Highest mean pressure, mmHg.
    measured.respiratory_rate_min,  -- Lowest respiratory rate, /min.
    measured.respiratory_rate_max,  -- Highest respiratory rate, /min.
    measured.temperature_min,  -- Lowest temperature, °C.
    measured.temperature_max,  -- Highest temperature, °C.
    measured.spo2_min,  -- Lowest SpO2, %.
    measured.spo2_max,  -- Highest SpO2, %.
    measured.lactate_min,  -- Lowest lactate, mmol/L.
    measured.lactate_max,  -- Highest lactate, mmol/L.
    measured.ph_min,  -- Lowest pH.
    measured.ph_max,  -- Highest pH.
    measured.pf_ratio_min,  -- Lowest PaO2/FiO2, mmHg.
    measured.pf_ratio_max,  -- Highest PaO2/FiO2, mmHg.
    measured.rbc_min,  -- Lowest red cells, 10⁶/µL.
    measured.rbc_max,  -- Highest red cells, 10⁶/µL.
    measured.rdw_min,  -- Lowest RDW, %.
    measured.rdw_max,  -- Highest RDW, %.
    measured.wbc_min,  -- Lowest white cells, 10³/µL.
    measured.wbc_max,  -- Highest white cells, 10³/µL.
    measured.platelets_min,  -- Lowest platelets, 10³/µL.
    measured.platelets_max,  -- Highest platelets, 10³/µL.
    measured.hemoglobin_min,  -- Lowest hemoglobin, g/dL.
    measured.hemoglobin_max,  -- Highest hemoglobin, g/dL.
    measured.bun_min,  -- Lowest urea nitrogen, mg/dL.
    measured.bun_max,  -- Highest urea nitrogen, mg/dL.
    measured.creatinine_min,  -- Lowest creatinine, mg/dL.
    measured.creatinine_max,  -- Highest creatinine, mg/dL.
    measured.potassium_min,  -- Lowest potassium, mmol/L.
    measured.potassium_max,  -- Highest potassium, mmol/L.
    measured.sodium_min,  -- Lowest sodium, mmol/L.
    measured.sodium_max,  -- Highest sodium, mmol/L.
    measured.bicarbonate_min,  -- Lowest bicarbonate, mmol/L.
    measured.bicarbonate_max,  -- Highest bicarbonate, mmol/L.
    measured.glucose_min,  -- Lowest glucose, mg/dL.
    measured.glucose_max,  -- Highest glucose, mg/dL.
    measured.albumin_min,  -- Lowest albumin, g/dL.
    measured.albumin_max,  -- Highest albumin, g/dL.
    measured.bilirubin_min,  -- Lowest bilirubin, mg/dL.
    measured.bilirubin_max,  -- Highest bilirubin, mg/dL.
    measured.inr_min,  -- Lowest INR.
    measured.inr_max  -- Highest INR.
FROM crrt.points AS points
INNER JOIN core.stays AS stays ON points.stay_id = stays.stay_id
LEFT JOIN core.patients AS patients ON points.patient_id = patients.patient_id
LEFT JOIN concepts.window_body_size(windows := windows) AS sizes ON points.point_id = sizes.window_id
LEFT JOIN concepts.scores(extremes := extremes) AS scores ON points.point_id = scores.window_id
LEFT JOIN crrt.stage(windows := windows) AS stages ON points.point_id = stages.window_id
LEFT JOIN measured ON points.point_id = measured.window_id
