-- One row per entry of dialysis or ventilation on the treatment list. It has no end, so it stands for a while.
WITH meanings AS (
    SELECT
        spellings.treatmentstring,
        arg_min(known.treatment, known.priority) AS treatment,
        arg_min(known.kind, known.priority) AS kind
    FROM (SELECT DISTINCT treatmentstring FROM raw_eicu.treatment) AS spellings
    INNER JOIN eicu.treatment_strings AS known ON regexp_matches(spellings.treatmentstring, known.pattern, 'i')
    GROUP BY spellings.treatmentstring
)

SELECT
    clock.patient_id,
    clock.admission_id,
    clock.stay_id,
    meanings.treatment,
    meanings.kind,
    minutes_after(clock.entered_at, entries.treatmentoffset) AS occurred_at,
    cast(NULL AS TIMESTAMP) AS stored_at,
    occurred_at + INTERVAL $treatment_entry_hours HOUR AS ended_at
FROM raw_eicu.treatment AS entries
INNER JOIN meanings ON entries.treatmentstring = meanings.treatmentstring
INNER JOIN eicu.clock AS clock ON entries.patientunitstayid = clock.stay_id
