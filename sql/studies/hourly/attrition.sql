-- One row per cohort rule: how many ICU stays remain after it.
-- @key position
-- @summary
WITH stays AS (
    SELECT CASE WHEN cohort.stay_id IS NULL THEN 'encounters' ELSE cohort.excluded_by END AS excluded_by
    FROM core.stays AS stays
    LEFT JOIN hourly.cohort AS cohort ON stays.stay_id = cohort.stay_id
)

SELECT
    position,  -- Order of the rule.
    step,  -- Its name.
    remaining,  -- How many pass it and every earlier rule.
    keeps,  -- Whom it keeps.
    hindsight  -- Why it could not be applied at the bedside, if it could not.
FROM concepts.attrition(steps := hourly.steps, units := stays)
ORDER BY position
