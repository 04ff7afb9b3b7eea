-- One row per charted rate. The unit is the last bracket of the name, and a rate in mL/h needs the bag's strength.
WITH products AS (
    SELECT
        spellings.drugname,
        drugs.drug,
        lower(regexp_extract(spellings.drugname, '\(([^()]*)\)\s*$', 1)) AS unit
    FROM (SELECT DISTINCT drugname FROM raw_eicu.infusiondrug) AS spellings
    INNER JOIN eicu.infusion_names AS drugs ON regexp_matches(spellings.drugname, drugs.pattern, 'i')
),

rates AS (
    SELECT
        entries.patientunitstayid,
        entries.infusionoffset,
        products.drug,
        products.unit,
        try_cast(entries.drugrate AS DOUBLE) AS rate,
        try_cast(entries.patientweight AS DOUBLE) AS weight,
        nullif(try_cast(entries.drugamount AS DOUBLE), 0) AS bag_amount,
        nullif(try_cast(entries.volumeoffluid AS DOUBLE), 0) AS bag_volume,
        CASE WHEN products.unit = 'ml/hr' THEN bag_amount / bag_volume END AS strength
    FROM raw_eicu.infusiondrug AS entries
    INNER JOIN products ON entries.drugname = products.drugname
    WHERE NOT regexp_matches(coalesce(entries.drugrate, ''), 'off|stop|held|hold|d/?c', 'i')
)

SELECT
    clock.patient_id,
    clock.admission_id,
    clock.stay_id,
    rates.drug,
    minutes_after(clock.entered_at, rates.infusionoffset) AS occurred_at,
    cast(NULL AS TIMESTAMP) AS stored_at,
    occurred_at + INTERVAL $infusion_entry_hours HOUR AS ended_at,
    rates.rate * coalesce(rates.strength, 1) AS rate,
    CASE
        WHEN rates.strength IS NULL THEN rates.unit
        WHEN rates.drug = 'vasopressin' THEN 'units/hr'
        ELSE 'mg/hr'
    END AS unit,
    coalesce(nullif(rates.weight, 0), patient.admissionweight) AS weight
FROM rates
INNER JOIN eicu.clock AS clock ON rates.patientunitstayid = clock.stay_id
INNER JOIN raw_eicu.patient AS patient ON rates.patientunitstayid = patient.patientunitstayid
