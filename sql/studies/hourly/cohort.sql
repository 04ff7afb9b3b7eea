-- One row per encounter, with the first rule that excludes it from both targets.
-- @key stay_id
-- @hindsight
WITH pregnant AS (
    SELECT admission_id FROM concepts.conditions
    WHERE condition = 'pregnancy'
)

SELECT
    encounters.*,
    CASE
        WHEN NOT coalesce(encounters.age >= $minimum_age, FALSE) THEN 'adult'
        WHEN pregnant.admission_id IS NOT NULL THEN 'not_pregnant'
        -- An encounter that is still going on is scored from its first hour, and judged once it has ended.
        WHEN encounters.hours < $minimum_hours AND NOT encounters.is_open THEN 'long_enough'
        WHEN NOT (encounters.has_creatinine AND encounters.has_urine OR encounters.is_open) THEN 'kidney_observed'
        WHEN encounters.baseline > $highest_baseline THEN 'baseline'
        WHEN encounters.stage_at_entry >= 1 THEN 'no_aki_at_entry'
        WHEN encounters.dialysed AND encounters.highest_stage < 3 THEN 'not_dialysis_alone'
    END AS excluded_by  -- The attrition step that it fails; null for the cohort.
FROM hourly.encounters AS encounters
LEFT JOIN pregnant ON encounters.admission_id = pregnant.admission_id
