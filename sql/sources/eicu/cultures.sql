-- One row per site and time cultured. Few hospitals send any.
SELECT
    clock.patient_id,
    minutes_after(clock.entered_at, cultures.culturetakenoffset) AS occurred_at,
    occurred_at AS known_at
FROM (SELECT DISTINCT * FROM raw_eicu.microlab) AS cultures
INNER JOIN eicu.clock AS clock ON cultures.patientunitstayid = clock.stay_id
