-- One row per concept and finding: how many `measurements` were kept, and why the others were dropped.
-- @template
SELECT
    measurements.concept,
    CASE
        WHEN measurements.value IS NULL THEN 'dropped: text only'
        WHEN measurements.value NOT BETWEEN ranges.low AND ranges.high THEN 'dropped: implausible'
        WHEN measurements.occurred_at IS NULL OR measurements.patient_id IS NULL THEN 'dropped: no time or patient'
        WHEN measurements.stored_at IS NULL THEN $if_not_stored
        ELSE 'kept'
    END AS finding,
    count(*) AS records
FROM measurements
INNER JOIN core.ranges AS ranges ON measurements.concept = ranges.concept
GROUP BY ALL
