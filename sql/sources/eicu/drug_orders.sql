-- One row per order that was not cancelled. Many have a drug code and no name, and routes are free text.
SELECT
    clock.patient_id,
    clock.admission_id,
    concat_ws(' ', medication.drugname, codes.product) AS product,
    CASE
        WHEN regexp_matches(medication.routeadmin, '\biv|intraven|piggy|^pb\b', 'i') THEN 'intravenous'
        WHEN regexp_matches(medication.routeadmin, 'eye|\bear|oph|otic|^top|^(tp|ou|os|od)\b', 'i') THEN 'local'
        ELSE 'other'
    END AS route,
    minutes_after(clock.entered_at, medication.drugorderoffset) AS ordered_at,
    minutes_after(clock.entered_at, medication.drugstartoffset) AS starts_at
FROM raw_eicu.medication AS medication
INNER JOIN eicu.clock AS clock ON medication.patientunitstayid = clock.stay_id
LEFT JOIN eicu.drug_codes AS codes ON medication.drughiclseqno = codes.hicl
WHERE medication.drugordercancelled IS DISTINCT FROM 'Yes'
