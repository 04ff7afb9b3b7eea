-- One row per charted FiO2 or ventilator setting. PEEP alone does not tell a tube from a mask, so it counts as a mask.
SELECT
    clock.patient_id,
    clock.admission_id,
    clock.stay_id,
    labels.meaning,  -- fio2, invasive or noninvasive.
    minutes_after(clock.entered_at, chart.respchartoffset) AS occurred_at,
    minutes_after(clock.entered_at, chart.respchartentryoffset) AS stored_at,
    try_cast(rtrim(chart.respchartvalue, '% ') AS DOUBLE) AS value
FROM raw_eicu.respiratorycharting AS chart
INNER JOIN eicu.respiratory_labels AS labels ON chart.respchartvaluelabel = labels.label
INNER JOIN eicu.clock AS clock ON chart.patientunitstayid = clock.stay_id
