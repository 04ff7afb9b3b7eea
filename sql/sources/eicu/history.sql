-- One row per item of past history, and per entry of sepsis on the problem list. "Signs and symptoms of sepsis" is not
-- sepsis, so a whole segment must match.
WITH meanings AS (
    SELECT
        spellings.pasthistorypath,
        paths.condition
    FROM (SELECT DISTINCT pasthistorypath FROM raw_eicu.pasthistory) AS spellings
    INNER JOIN eicu.history_paths AS paths ON regexp_matches(spellings.pasthistorypath, paths.pattern, 'i')
),

notes AS (
    SELECT
        items.patientunitstayid,
        meanings.condition,
        items.pasthistoryoffset AS occurred,
        items.pasthistoryenteredoffset AS entered
    FROM raw_eicu.pasthistory AS items
    INNER JOIN meanings ON items.pasthistorypath = meanings.pasthistorypath
    UNION ALL
    SELECT
        patientunitstayid,
        'sepsis' AS condition,
        diagnosisoffset AS occurred,
        diagnosisoffset AS entered
    FROM raw_eicu.diagnosis
    WHERE regexp_matches(diagnosisstring, '\|(sepsis|septic shock)(\||$)')
)

SELECT
    clock.patient_id,
    clock.admission_id,
    notes.condition,
    minutes_after(clock.entered_at, notes.occurred) AS occurred_at,
    minutes_after(clock.entered_at, notes.entered) AS stored_at
FROM notes
INNER JOIN eicu.clock AS clock ON notes.patientunitstayid = clock.stay_id
