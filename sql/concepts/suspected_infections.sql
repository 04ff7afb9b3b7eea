-- One row per systemic antibiotic order with a culture near it; the earliest such culture dates the suspicion.
-- Where the source has no culture feed, one row per antibiotic order or note of sepsis instead, which is a proxy.
-- @hindsight
WITH antibiotics AS (
    SELECT
        patient_id,
        admission_id,
        coalesce(starts_at, occurred_at) AS treated_at,
        min(known_at) AS known_at
    FROM core.drug_orders
    WHERE drug_class = 'antibiotic' AND route <> 'local'
    GROUP BY ALL
),

without_cultures AS (
    SELECT DISTINCT patient_id
    FROM core.stay_types
    WHERE NOT has_culture_feed
),

proxies AS (
    SELECT * FROM antibiotics
    UNION ALL
    SELECT
        patient_id,
        admission_id,
        occurred_at,
        known_at
    FROM core.history
    WHERE condition = 'sepsis'
),

pairs AS (
    SELECT
        antibiotics.patient_id,
        antibiotics.admission_id,
        antibiotics.treated_at,
        least(antibiotics.treated_at, cultures.occurred_at) AS suspected_at,
        both_known(antibiotics.known_at, greatest(antibiotics.treated_at, cultures.known_at)) AS pair_known_at
    FROM antibiotics
    INNER JOIN core.cultures AS cultures
        ON
            antibiotics.patient_id = cultures.patient_id
            AND cultures.occurred_at >= antibiotics.treated_at - INTERVAL $antibiotic_after_culture_hours HOUR
            AND cultures.occurred_at <= antibiotics.treated_at + INTERVAL $culture_after_antibiotic_hours HOUR
    WHERE antibiotics.patient_id NOT IN (SELECT without_cultures.patient_id FROM without_cultures)
),

-- A culture is a suspicion as soon as any antibiotic follows it, even one that an earlier culture dates.
dated AS (
    SELECT *, min(pair_known_at) OVER (PARTITION BY admission_id, suspected_at) AS known_at
    FROM pairs
    QUALIFY suspected_at = min(suspected_at) OVER (PARTITION BY admission_id, treated_at)
)

SELECT DISTINCT
    patient_id,
    admission_id,
    suspected_at,  -- The earlier of the two.
    treated_at,  -- The antibiotic's start, or the time of the note.
    known_at,  -- When the culture and an antibiotic had both happened and were on record.
    FALSE AS is_proxy  -- No culture stands behind it.
FROM dated
UNION ALL
SELECT
    patient_id,
    admission_id,
    treated_at AS suspected_at,
    treated_at,
    both_known(known_at, treated_at) AS known_at,
    TRUE AS is_proxy
FROM proxies
WHERE patient_id IN (SELECT without_cultures.patient_id FROM without_cultures)
