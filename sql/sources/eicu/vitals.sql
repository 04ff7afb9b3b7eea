-- One row per vital sign, from nurses' charts and from the monitors, since many hospitals send only one of the two.
-- The 5-minute feed is read once an hour, as a nurse would: its extremes would otherwise be artefacts.
WITH readings AS (
    SELECT
        chart.patientunitstayid,
        meanings.concept,
        chart.nursingchartoffset AS occurred,
        chart.nursingchartentryoffset AS entered,
        try_cast(chart.nursingchartvalue AS DOUBLE) AS value
    FROM raw_eicu.nursecharting AS chart
    INNER JOIN eicu.chart_names AS meanings
        ON meanings.name = coalesce(
            nullif(chart.nursingchartcelltypevalname, 'Value'), chart.nursingchartcelltypevallabel
        )
    UNION ALL
    SELECT *
    FROM (
        SELECT
            patientunitstayid,
            unnest(['heart_rate', 'respiratory_rate', 'spo2', 'systolic_pressure', 'mean_pressure']) AS concept,
            observationoffset AS occurred,
            observationoffset AS entered,
            unnest([heartrate, respiration, sao2, systemicsystolic, systemicmean]) AS value
        FROM raw_eicu.vitalperiodic
        WHERE observationoffset - 60 * floor(observationoffset / 60) < 5
        UNION ALL
        SELECT
            patientunitstayid,
            unnest(['systolic_pressure', 'diastolic_pressure', 'mean_pressure']) AS concept,
            observationoffset AS occurred,
            observationoffset AS entered,
            unnest([noninvasivesystolic, noninvasivediastolic, noninvasivemean]) AS value
        FROM raw_eicu.vitalaperiodic
    )
    WHERE value IS NOT NULL
),

timed AS NOT MATERIALIZED (
    SELECT
        clock.patient_id,
        clock.stay_id,
        readings.concept,
        minutes_after(clock.entered_at, readings.occurred) AS occurred_at,
        minutes_after(clock.entered_at, readings.entered) AS stored_at,
        readings.value
    FROM readings
    LEFT JOIN eicu.clock AS clock ON readings.patientunitstayid = clock.stay_id
),

ventilator_settings AS (
    SELECT DISTINCT
        stay_id,
        greatest(occurred_at, stored_at) AS seen_at
    FROM eicu.respiratory_chart
    WHERE meaning = 'invasive' AND value > 0
)

SELECT *
FROM timed
WHERE concept <> 'gcs_verbal'
UNION ALL
-- eICU has no verbal score for a tube: it is a 1 charted beside ventilator settings.
SELECT
    verbal.* REPLACE (
        CASE
            WHEN verbal.value = 1 AND verbal.occurred_at <= settings.seen_at + INTERVAL $charted_support_hours HOUR
                THEN 'gcs_verbal_intubated'
            ELSE verbal.concept
        END AS concept
    )
FROM timed AS verbal
ASOF LEFT JOIN ventilator_settings AS settings
    ON verbal.stay_id = settings.stay_id AND verbal.occurred_at >= settings.seen_at
WHERE verbal.concept = 'gcs_verbal'
UNION ALL
SELECT
    patient_id,
    stay_id,
    meaning,
    occurred_at,
    stored_at,
    in_percent(meaning, value) AS value
FROM eicu.respiratory_chart
WHERE meaning = 'fio2'
