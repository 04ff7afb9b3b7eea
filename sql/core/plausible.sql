-- The rows of `measurements` that have a time, a patient and a value within their concept's range.
-- @template
SELECT measurements.*
FROM measurements
INNER JOIN core.ranges AS ranges ON measurements.concept = ranges.concept
WHERE
    measurements.value BETWEEN ranges.low AND ranges.high
    AND measurements.occurred_at IS NOT NULL AND measurements.patient_id IS NOT NULL
