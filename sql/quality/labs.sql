-- One row per laboratory concept and finding: how many results were kept, and why the others were dropped.
-- @summary
SELECT
    labs.concept,
    CASE
        WHEN labs.value IS NULL THEN 'dropped: text only'
        WHEN labs.value NOT BETWEEN ranges.low AND ranges.high THEN 'dropped: implausible'
        WHEN labs.occurred_at IS NULL OR labs.patient_id IS NULL THEN 'dropped: no time or patient'
        WHEN labs.stored_at IS NULL THEN 'kept: never stored, so never a predictor'
        ELSE 'kept'
    END AS finding,  -- What was found, and what was done about it.
    count(*) AS records  -- How many source rows.
FROM source.labs AS labs
INNER JOIN core.ranges AS ranges ON labs.concept = ranges.concept
GROUP BY ALL
