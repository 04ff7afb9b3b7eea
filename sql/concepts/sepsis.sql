-- One row per ICU stay with Sepsis-3: its first suspected infection with a SOFA of 2 or more near it.
-- The antibiotic must start in the stay; its culture may come before. On eICU, this is a proxy.
-- @key stay_id
-- @hindsight
WITH suspicions AS (
    SELECT
        stays.patient_id,
        stays.admission_id,
        stays.stay_id,
        infections.suspected_at,
        infections.suspected_at - INTERVAL $sofa_before_hours HOUR AS sofa_from,
        infections.is_proxy,
        min(infections.known_at) AS known_at
    FROM concepts.stay_ends AS stays
    INNER JOIN concepts.suspected_infections AS infections ON stays.admission_id = infections.admission_id
    WHERE infections.treated_at BETWEEN stays.entered_at AND stays.ends_at
    GROUP BY ALL
),

failing_hours AS (
    SELECT * FROM concepts.hourly_sofa
    WHERE sofa >= $sepsis_sofa
),

onsets AS (
    SELECT
        suspicions.*,
        suspicions.stay_id AS window_id,
        failing_hours.sofa,
        failing_hours.occurred_at AS ends_at,
        failing_hours.occurred_at - INTERVAL $sofa_hours HOUR AS starts_at,
        cast(NULL AS TIMESTAMP) AS known_by,
        greatest(suspicions.suspected_at, failing_hours.occurred_at) AS onset_at
    FROM suspicions
    ASOF JOIN failing_hours
        ON suspicions.stay_id = failing_hours.stay_id AND suspicions.sofa_from <= failing_hours.occurred_at
    WHERE failing_hours.occurred_at <= suspicions.suspected_at + INTERVAL $sofa_after_hours HOUR
    QUALIFY row_number() OVER (
        PARTITION BY suspicions.stay_id ORDER BY onset_at, suspicions.known_at, suspicions.suspected_at
    ) = 1
),

wanted AS (
    SELECT * FROM concepts.sofa_concepts()
),

-- Each point of each part was first earned at some moment. SOFA reached 2 at the second of those.
earned AS (
    SELECT
        found.window_id,
        bands.part,
        unnest(range(bands.points)) AS point,
        found.known_at
    FROM concepts.window_values(windows := onsets, wanted := wanted) AS found
    INNER JOIN concepts.score_points AS bands ON found.concept = bands.concept
    WHERE bands.score = 'sofa' AND passes(bands.test, bands.bound, found.value, found.value)
),

first_earned AS (
    SELECT
        window_id,
        min(known_at) AS known_at
    FROM earned
    GROUP BY window_id, part, point
),

recognised AS (
    SELECT *
    FROM first_earned
    QUALIFY row_number() OVER (PARTITION BY window_id ORDER BY known_at) = $sepsis_sofa
)

SELECT
    onsets.patient_id,
    onsets.admission_id,
    onsets.stay_id,
    onsets.suspected_at,  -- Suspected infection.
    onsets.ends_at AS sofa_at,  -- The first hour near it with a high enough SOFA.
    onsets.sofa,  -- SOFA at that hour.
    onsets.onset_at,  -- The later of the two.
    both_known(
        both_known(onsets.known_at, recognised.known_at), onsets.onset_at
    ) AS known_at,  -- When the culture, antibiotic and SOFA inputs were all on record; null means never.
    onsets.is_proxy  -- Suspicion rests on an antibiotic order or a note, not on a culture.
FROM onsets
LEFT JOIN recognised ON onsets.window_id = recognised.window_id
