-- One row per visit. Dates are shifted per patient, so the year counts on from the middle of `anchor_year_group`.
SELECT
    visits.subject_id AS patient_id,
    visits.stay_id,
    1 AS hospital_id,
    patients.anchor_age + year(visits.intime) - patients.anchor_year AS age,
    (try_cast(left(patients.anchor_year_group, 4) AS BIGINT) + try_cast(right(patients.anchor_year_group, 4) AS BIGINT))
    // 2 + year(visits.intime) - patients.anchor_year AS calendar_year,
    CASE
        WHEN regexp_matches(visits.race, 'unknown|unable|declined', 'i') OR visits.race IS NULL THEN NULL
        ELSE coalesce(nullif(regexp_extract(lower(visits.race), '^(white|black|asian|hispanic)'), ''), 'other')
    END AS race,
    CASE
        WHEN visits.arrival_transport IN ('AMBULANCE', 'HELICOPTER') THEN 'ambulance'
        WHEN visits.arrival_transport = 'WALK IN' THEN 'walk_in'
        WHEN visits.arrival_transport <> 'UNKNOWN' THEN 'other'
    END AS arrival_mode,
    triage.chiefcomplaint AS complaint,
    visits.intime AS arrived_at,
    visits.outtime AS departed_at,
    visits.disposition = 'ADMITTED' AS admitted
FROM raw_mimic.edstays AS visits
LEFT JOIN raw_mimic.patients AS patients ON visits.subject_id = patients.subject_id
LEFT JOIN raw_mimic.triage AS triage ON visits.stay_id = triage.stay_id
