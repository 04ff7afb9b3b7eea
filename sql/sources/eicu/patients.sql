-- One row per person, with the sex first recorded. Nothing is known after discharge.
WITH sexes AS (
    SELECT
        clock.patient_id,
        arg_min(
            CASE lower(patient.gender) WHEN 'female' THEN 'F' WHEN 'male' THEN 'M' END,
            (clock.entered_at, clock.stay_id)
        ) AS sex
    FROM raw_eicu.patient AS patient
    INNER JOIN eicu.clock AS clock ON patient.patientunitstayid = clock.stay_id
    GROUP BY clock.patient_id
)

SELECT
    sexes.patient_id,
    sexes.sex,
    max(admissions.died_at) AS died_at,
    max(admissions.admitted_at) AS last_admitted_at
FROM sexes
LEFT JOIN source.admissions AS admissions ON sexes.patient_id = admissions.patient_id
GROUP BY sexes.patient_id, sexes.sex
