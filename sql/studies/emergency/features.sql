-- One row per visit: predictors known when its first creatinine was. Missing values stay missing.
-- This visit's own codes are assigned at departure, which is later, so conditions come from earlier encounters only.
-- @key point_id
-- @by_patient
WITH visits AS (
    SELECT
        points.point_id, points.predict_at, visits.patient_id, visits.stay_id, visits.age, visits.arrived_at,
        visits.arrival_mode, visits.complaint
    FROM emergency.points AS points
    INNER JOIN core.ed_visits AS visits ON points.stay_id = visits.stay_id
),

readings AS (
    SELECT visits.point_id, labs.concept, labs.occurred_at, median(labs.value) AS value
    FROM visits
    INNER JOIN core.labs AS labs
        ON visits.patient_id = labs.patient_id AND labs.occurred_at BETWEEN visits.arrived_at AND visits.predict_at
    WHERE stands_at(labs.known_at, labs.superseded_at, visits.predict_at)
    GROUP BY visits.point_id, labs.concept, labs.occurred_at
    UNION ALL
    SELECT visits.point_id, vitals.concept, vitals.occurred_at, vitals.value
    FROM visits
    INNER JOIN core.ed_vitals AS vitals ON visits.stay_id = vitals.stay_id AND visits.predict_at >= vitals.known_at
),

summaries AS (
    SELECT
        point_id,
        concept,
        cast(arg_max(value, (occurred_at, value)) AS DOUBLE) AS latest,
        cast(min(value) AS DOUBLE) AS lowest,
        cast(max(value) AS DOUBLE) AS highest
    FROM readings
    GROUP BY point_id, concept
),

measured AS (
    SELECT *
    FROM summaries
    PIVOT (
        max(latest) AS last,
        max(lowest) AS min,
        max(highest) AS max
        FOR concept IN (
            'temperature', 'heart_rate', 'respiratory_rate', 'spo2', 'systolic_pressure', 'diastolic_pressure',
            'albumin', 'anion_gap', 'bun', 'creatinine', 'glucose', 'potassium', 'sodium', 'lactate', 'troponin',
            'wbc', 'hemoglobin', 'platelets', 'urine_gravity'
        )
    )
),

complaints AS (
    SELECT wordings.complaint, list(keywords.complaint_group) AS kinds
    FROM (SELECT DISTINCT complaint FROM visits) AS wordings
    INNER JOIN emergency.complaints AS keywords ON regexp_matches(wordings.complaint, keywords.pattern, 'i')
    GROUP BY wordings.complaint
),

history AS (
    SELECT visits.point_id, list(DISTINCT conditions.condition) AS kinds
    FROM visits
    INNER JOIN emergency.conditions AS conditions
        ON visits.patient_id = conditions.patient_id AND visits.arrived_at > conditions.known_at
    GROUP BY visits.point_id
)

SELECT
    points.point_id,
    points.patient_id,
    points.admission_id,
    points.stay_id,
    least(visits.age, $age_cap) AS age,  -- Age, years.
    cast(patients.sex = 'M' AS INTEGER) AS male,  -- Male.
    cast(visits.arrival_mode = 'ambulance' AS INTEGER) AS by_ambulance,  -- Came by ambulance.
    cast(visits.arrival_mode = 'walk_in' AS INTEGER) AS walked_in,  -- Walked in.
    cast(arrivals.baseline AS DOUBLE) AS baseline,  -- Baseline creatinine, mg/dL.
    cast(arrivals.baseline_estimated AS INTEGER) AS baseline_estimated,  -- Baseline was estimated.
    arrivals.arrival_stage,  -- KDIGO stage on arrival.
    is_listed('chest_pain', complaints.kinds) AS complaint_chest_pain,  -- Complaint: chest pain.
    is_listed('dyspnea', complaints.kinds) AS complaint_dyspnea,  -- Complaint: dyspnea.
    is_listed('cough', complaints.kinds) AS complaint_cough,  -- Complaint: cough.
    is_listed('abdominal_pain', complaints.kinds) AS complaint_abdominal_pain,  -- Complaint: abdominal pain.
    is_listed('vomiting', complaints.kinds) AS complaint_vomiting,  -- Complaint: vomiting.
    is_listed('diarrhea', complaints.kinds) AS complaint_diarrhea,  -- Complaint: diarrhea.
    is_listed('dehydration', complaints.kinds) AS complaint_dehydration,  -- Complaint: dehydration.
    is_listed('gi_bleeding', complaints.kinds) AS complaint_gi_bleeding,  -- Complaint: GI bleeding.
    is_listed('fever', complaints.kinds) AS complaint_fever,  -- Complaint: fever.
    is_listed('skin', complaints.kinds) AS complaint_skin,  -- Complaint: skin.
    is_listed('urinary', complaints.kinds) AS complaint_urinary,  -- Complaint: urinary.
    is_listed('flank_pain', complaints.kinds) AS complaint_flank_pain,  -- Complaint: flank pain.
    is_listed('weakness', complaints.kinds) AS complaint_weakness,  -- Complaint: weakness.
    is_listed('confusion', complaints.kinds) AS complaint_confusion,  -- Complaint: confusion.
    is_listed('stroke', complaints.kinds) AS complaint_stroke,  -- Complaint: stroke.
    is_listed('seizure', complaints.kinds) AS complaint_seizure,  -- Complaint: seizure.
    is_listed('headache', complaints.kinds) AS complaint_headache,  -- Complaint: headache.
    is_listed('dizziness', complaints.kinds) AS complaint_dizziness,  -- Complaint: dizziness.
    is_listed('syncope', complaints.kinds) AS complaint_syncope,  -- Complaint: syncope.
    is_listed('arrhythmia', complaints.kinds) AS complaint_arrhythmia,  -- Complaint: arrhythmia.
    is_listed('low_pressure', complaints.kinds) AS complaint_low_pressure,  -- Complaint: low pressure.
    is_listed('high_pressure', complaints.kinds) AS complaint_high_pressure,  -- Complaint: high pressure.
    is_listed('glucose', complaints.kinds) AS complaint_glucose,  -- Complaint: glucose.
    is_listed('abnormal_test', complaints.kinds) AS complaint_abnormal_test,  -- Complaint: abnormal test.
    is_listed('swelling', complaints.kinds) AS complaint_swelling,  -- Complaint: swelling.
    is_listed('fall', complaints.kinds) AS complaint_fall,  -- Complaint: fall.
    is_listed('injury', complaints.kinds) AS complaint_injury,  -- Complaint: injury.
    is_listed('limb_or_back_pain', complaints.kinds) AS complaint_limb_or_back_pain,  -- Complaint: limb or back pain.
    is_listed('psychiatric', complaints.kinds) AS complaint_psychiatric,  -- Complaint: psychiatric.
    is_listed('intoxication', complaints.kinds) AS complaint_intoxication,  -- Complaint: intoxication.
    is_listed('transfer', complaints.kinds) AS complaint_transfer,  -- Complaint: transfer.
    is_listed('chronic_kidney_disease', history.kinds) AS prior_chronic_kidney_disease,  -- Prior kidney disease.
    is_listed('hypertension', history.kinds) AS prior_hypertension,  -- Prior hypertension.
    is_listed('heart_failure', history.kinds) AS prior_heart_failure,  -- Prior heart failure.
    is_listed('myocardial_infarction', history.kinds) AS prior_myocardial_infarction,  -- Prior myocardial infarction.
    is_listed(
        'peripheral_vascular_disease', history.kinds
    ) AS prior_peripheral_vascular_disease,  -- Prior limb artery disease.
    is_listed('cerebrovascular_disease', history.kinds) AS prior_cerebrovascular_disease,  -- Prior stroke or TIA.
    is_listed('dementia', history.kinds) AS prior_dementia,  -- Prior dementia.
    is_listed('lung_disease', history.kinds) AS prior_lung_disease,  -- Prior lung disease.
    is_listed('rheumatic_disease', history.kinds) AS prior_rheumatic_disease,  -- Prior rheumatic disease.
    is_listed('mild_liver_disease', history.kinds) AS prior_mild_liver_disease,  -- Prior mild liver disease.
    is_listed('severe_liver_disease', history.kinds) AS prior_severe_liver_disease,  -- Prior severe liver disease.
    is_listed('diabetes', history.kinds) AS prior_diabetes,  -- Prior diabetes.
    is_listed('complicated_diabetes', history.kinds) AS prior_complicated_diabetes,  -- Prior complicated diabetes.
    is_listed('cancer', history.kinds) AS prior_cancer,  -- Prior cancer.
    is_listed('metastatic_cancer', history.kinds) AS prior_metastatic_cancer,  -- Prior metastatic cancer.
    is_listed('hiv', history.kinds) AS prior_hiv,  -- Prior HIV.
    measured.temperature_last,  -- Last temperature, °C.
    measured.temperature_min,  -- Lowest temperature, °C.
    measured.temperature_max,  -- Highest temperature, °C.
    measured.heart_rate_last,  -- Last heart rate, /min.
    measured.heart_rate_min,  -- Lowest heart rate, /min.
    measured.heart_rate_max,  -- Highest heart rate, /min.
    measured.respiratory_rate_last,  -- Last respiratory rate, /min.
    measured.respiratory_rate_min,  -- Lowest respiratory rate, /min.
    measured.respiratory_rate_max,  -- Highest respiratory rate, /min.
    measured.spo2_last,  -- Last SpO2, %.
    measured.spo2_min,  -- Lowest SpO2, %.
    measured.spo2_max,  -- Highest SpO2, %.
    measured.systolic_pressure_last,  -- Last systolic pressure, mmHg.
    measured.systolic_pressure_min,  -- Lowest systolic pressure, mmHg.
    measured.systolic_pressure_max,  -- Highest systolic pressure, mmHg.
    measured.diastolic_pressure_last,  -- Last diastolic pressure, mmHg.
    measured.diastolic_pressure_min,  -- Lowest diastolic pressure, mmHg.
    measured.diastolic_pressure_max,  -- Highest diastolic pressure, mmHg.
    measured.albumin_last,  -- Last albumin, g/dL.
    measured.albumin_min,  -- Lowest albumin, g/dL.
    measured.albumin_max,  -- Highest albumin, g/dL.
    measured.anion_gap_last,  -- Last anion gap, mmol/L.
    measured.anion_gap_min,  -- Lowest anion gap, mmol/L.
    measured.anion_gap_max,  -- Highest anion gap, mmol/L.
    measured.bun_last,  -- Last urea nitrogen, mg/dL.
    measured.bun_min,  -- Lowest urea nitrogen, mg/dL.
    measured.bun_max,  -- Highest urea nitrogen, mg/dL.
    measured.creatinine_last,  -- Last creatinine, mg/dL.
    measured.creatinine_min,  -- Lowest creatinine, mg/dL.
    measured.creatinine_max,  -- Highest creatinine, mg/dL.
    measured.glucose_last,  -- Last glucose, mg/dL.
    measured.glucose_min,  -- Lowest glucose, mg/dL.
    measured.glucose_max,  -- Highest glucose, mg/dL.
    measured.potassium_last,  -- Last potassium, mmol/L.
    measured.potassium_min,  -- Lowest potassium, mmol/L.
    measured.potassium_max,  -- Highest potassium, mmol/L.
    measured.sodium_last,  -- Last sodium, mmol/L.
    measured.sodium_min,  -- Lowest sodium, mmol/L.
    measured.sodium_max,  -- Highest sodium, mmol/L.
    measured.lactate_last,  -- Last lactate, mmol/L.
    measured.lactate_min,  -- Lowest lactate, mmol/L.
    measured.lactate_max,  -- Highest lactate, mmol/L.
    measured.troponin_last,  -- Last troponin T, ng/mL.
    measured.troponin_min,  -- Lowest troponin T, ng/mL.
    measured.troponin_max,  -- Highest troponin T, ng/mL.
    measured.wbc_last,  -- Last white cells, 10³/µL.
    measured.wbc_min,  -- Lowest white cells, 10³/µL.
    measured.wbc_max,  -- Highest white cells, 10³/µL.
    measured.hemoglobin_last,  -- Last hemoglobin, g/dL.
    measured.hemoglobin_min,  -- Lowest hemoglobin, g/dL.
    measured.hemoglobin_max,  -- Highest hemoglobin, g/dL.
    measured.platelets_last,  -- Last platelets, 10³/µL.
    measured.platelets_min,  -- Lowest platelets, 10³/µL.
    measured.platelets_max,  -- Highest platelets, 10³/µL.
    measured.urine_gravity_last,  -- Last urine specific gravity.
    measured.urine_gravity_min,  -- Lowest urine specific gravity.
    measured.urine_gravity_max  -- Highest urine specific gravity.
FROM emergency.points AS points
INNER JOIN visits ON points.point_id = visits.point_id
LEFT JOIN core.patients AS patients ON points.patient_id = patients.patient_id
LEFT JOIN emergency.arrivals(visits := visits) AS arrivals ON points.stay_id = arrivals.stay_id
LEFT JOIN complaints ON visits.complaint = complaints.complaint
LEFT JOIN history ON points.point_id = history.point_id
LEFT JOIN measured ON points.point_id = measured.point_id
