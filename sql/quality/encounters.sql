-- One row per kind of gap or contradiction in the records of people, hospitalisations and ICU stays.
-- @summary
WITH findings AS (
    SELECT
        'patient' AS concept,
        unnest([
            'kept',
            CASE WHEN sex IS NULL THEN 'sex missing' END,
            CASE WHEN died_at < last_admitted_at THEN 'death before an admission: death ignored' END
        ]) AS finding
    FROM source.patients
    UNION ALL
    SELECT
        'admission' AS concept,
        unnest([
            'kept',
            CASE WHEN discharged_at < admitted_at THEN 'discharge before admission: moved to admission' END,
            CASE WHEN died_at < admitted_at THEN 'death before admission: moved to admission' END
        ]) AS finding
    FROM source.admissions
    UNION ALL
    SELECT
        'stay' AS concept,
        unnest([
            'kept',
            CASE WHEN stays.age IS NULL THEN 'age missing' END,
            CASE WHEN stays.entered_at IS NULL THEN 'entry missing' END,
            CASE WHEN stays.exited_at IS NULL THEN 'no exit: still going on' END,
            CASE WHEN stays.exited_at < stays.entered_at THEN 'exit before entry: moved to entry' END,
            CASE WHEN admissions.admission_id IS NULL THEN 'hospitalisation missing' END,
            CASE WHEN stays.entered_at < admissions.admitted_at THEN 'entry before hospital admission' END,
            CASE WHEN stays.exited_at > admissions.discharged_at THEN 'exit after hospital discharge' END
        ]) AS finding
    FROM source.stays AS stays
    LEFT JOIN source.admissions AS admissions ON stays.admission_id = admissions.admission_id
)

SELECT
    concept,
    finding,  -- What was found, and what was done about it.
    count(*) AS records  -- How many source rows.
FROM findings
WHERE finding IS NOT NULL
GROUP BY ALL
