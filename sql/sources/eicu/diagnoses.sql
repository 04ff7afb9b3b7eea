-- One row per code on the problem list. `icd9code` is a comma list that mixes ICD-9 and ICD-10.
WITH codes AS (
    SELECT
        patientunitstayid,
        diagnosisoffset,
        unnest(string_split(replace(icd9code, ' ', ''), ',')) AS icd_code
    FROM raw_eicu.diagnosis
)

SELECT
    clock.patient_id,
    clock.admission_id,
    CASE WHEN regexp_matches(codes.icd_code, '^(\d|V|E\d{3})') THEN 9 ELSE 10 END AS icd_version,
    codes.icd_code,
    minutes_after(clock.entered_at, codes.diagnosisoffset) AS occurred_at,
    minutes_after(clock.entered_at, codes.diagnosisoffset) AS stored_at
FROM codes
INNER JOIN eicu.clock AS clock ON codes.patientunitstayid = clock.stay_id
WHERE codes.icd_code <> ''
