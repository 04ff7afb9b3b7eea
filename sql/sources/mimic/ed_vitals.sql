-- One row per vital sign. Triage has no time, and counts from arrival. Temperatures are °F, but some were typed in °C.
WITH sets AS (
    SELECT stay_id, NULL AS charttime, temperature, heartrate, resprate, o2sat, sbp, dbp FROM raw_mimic.triage
    UNION ALL
    SELECT stay_id, charttime, temperature, heartrate, resprate, o2sat, sbp, dbp FROM raw_mimic.vitalsign
),

readings AS (
    SELECT
        visits.subject_id AS patient_id,
        sets.stay_id,
        unnest([
            'temperature', 'heart_rate', 'respiratory_rate', 'spo2', 'systolic_pressure', 'diastolic_pressure'
        ]) AS concept,
        coalesce(sets.charttime, visits.intime) AS occurred_at,
        occurred_at AS stored_at,
        unnest([
            CASE WHEN sets.temperature > 50 THEN (sets.temperature - 32) / 1.8 ELSE sets.temperature END,
            sets.heartrate, sets.resprate, sets.o2sat, sets.sbp, sets.dbp
        ]) AS value
    FROM sets
    LEFT JOIN raw_mimic.edstays AS visits ON sets.stay_id = visits.stay_id
)

SELECT * FROM readings
WHERE value IS NOT NULL
