-- One row per window and value in it, for the concepts in `wanted`: every laboratory test and vital sign, gcs,
-- intubated, pf_ratio (also _ventilated and _supported), each infused drug's dose, urine and daily_urine.
-- `windows` has window_id, patient_id, stay_id, starts_at, ends_at and known_by, which is null for hindsight.
-- Both edges are inside.
-- @template
WITH days AS (
    SELECT
        *,
        unnest(range(day_number(starts_at), day_number(ends_at) + 1)) AS day
    FROM windows
),

results AS (
    SELECT
        days.window_id,
        labs.concept,
        median(labs.value) AS value,
        max(labs.known_at) AS known_at
    FROM days
    INNER JOIN core.labs AS labs
        ON
            days.patient_id = labs.patient_id AND days.day = day_number(labs.occurred_at)
            AND labs.occurred_at BETWEEN days.starts_at AND days.ends_at
    WHERE
        labs.concept IN (SELECT wanted.concept FROM wanted)
        AND is_seen(labs.known_at, labs.superseded_at, days.known_by)
    GROUP BY days.window_id, labs.concept, labs.occurred_at
),

chart AS (
    SELECT stay_id, occurred_at, known_at, concept, value FROM core.vitals
    UNION ALL
    SELECT
        stay_id,
        occurred_at,
        known_at,
        unnest(['gcs', 'intubated']) AS concept,
        unnest([exact_decimal(gcs), cast(intubated AS INTEGER)]) AS value
    FROM concepts.gcs
),

observations AS (
    SELECT
        days.window_id,
        chart.concept,
        chart.value,
        chart.known_at
    FROM days
    INNER JOIN chart
        ON
            days.stay_id = chart.stay_id AND days.day = day_number(chart.occurred_at)
            AND chart.occurred_at BETWEEN days.starts_at AND days.ends_at
    WHERE chart.concept IN (SELECT wanted.concept FROM wanted) AND is_seen(chart.known_at, NULL, days.known_by)
),

gases AS (
    SELECT
        days.window_id,
        -- Its own FiO2, else the last one charted.
        arg_max((pairs.fio2, pairs.known_at), (pairs.is_own, pairs.fio2_at, pairs.fio2, pairs.known_at)) AS oxygen,
        exact_decimal(100 * median(pairs.pao2) / oxygen[1]) AS ratio,
        min(pairs.ventilation_known_at) FILTER (
            WHERE is_seen(pairs.ventilation_known_at, NULL, days.known_by)
        ) AS ventilation_known_at,
        min(pairs.support_known_at) FILTER (
            WHERE is_seen(pairs.support_known_at, NULL, days.known_by)
        ) AS support_known_at
    FROM days
    INNER JOIN concepts.gas_pairs AS pairs
        ON
            days.patient_id = pairs.patient_id AND days.day = day_number(pairs.occurred_at)
            AND pairs.occurred_at BETWEEN days.starts_at AND days.ends_at
    WHERE is_seen(pairs.known_at, pairs.superseded_at, days.known_by)
    GROUP BY days.window_id, pairs.occurred_at
),

oxygenation AS (
    SELECT
        window_id,
        unnest([
            'pf_ratio',
            CASE WHEN ventilation_known_at IS NOT NULL THEN 'pf_ratio_ventilated' END,
            CASE WHEN support_known_at IS NOT NULL THEN 'pf_ratio_supported' END
        ]) AS concept,
        ratio AS value,
        unnest([
            oxygen[2], both_known(oxygen[2], ventilation_known_at), both_known(oxygen[2], support_known_at)
        ]) AS known_at
    FROM gases
),

doses AS (
    SELECT
        windows.window_id,
        infusions.drug AS concept,
        -- An unknown dose counts as the smallest there is.
        coalesce(infusions.dose, 0.00001) AS value,
        infusions.known_at
    FROM windows
    INNER JOIN core.infusions AS infusions
        ON windows.stay_id = infusions.stay_id AND windows.ends_at >= infusions.occurred_at
    WHERE coalesce(infusions.ended_at > windows.starts_at, TRUE) AND is_seen(infusions.known_at, NULL, windows.known_by)
),

-- What was passed before ICU entry was collected over an unknown time.
icu_urine AS (
    SELECT
        outputs.stay_id,
        outputs.occurred_at,
        outputs.known_at,
        stays.entered_at,
        CASE WHEN outputs.concept = 'urine' THEN outputs.value ELSE -outputs.value END AS volume
    FROM core.outputs AS outputs
    INNER JOIN core.stays AS stays ON outputs.stay_id = stays.stay_id AND outputs.occurred_at >= stays.entered_at
    WHERE outputs.concept IN ('urine', 'irrigant')
),

urine_totals AS (
    SELECT
        days.window_id,
        sum(icu_urine.volume) AS total,
        hours_between(
            greatest(min(days.starts_at), min(icu_urine.entered_at)), min(icu_urine.occurred_at)
        ) AS wait,
        -- The first record covers the wait for it, unless that was so long that the record has a gap.
        CASE WHEN wait BETWEEN 1 AND $daily_urine_hours THEN wait ELSE 1 END
        + hours_between(min(icu_urine.occurred_at), max(icu_urine.occurred_at)) AS hours,
        max(icu_urine.known_at) AS known_at
    FROM days
    INNER JOIN icu_urine
        ON
            days.stay_id = icu_urine.stay_id AND days.day = day_number(icu_urine.occurred_at)
            AND icu_urine.occurred_at BETWEEN days.starts_at AND days.ends_at
    WHERE is_seen(icu_urine.known_at, NULL, days.known_by)
    GROUP BY days.window_id
),

urine AS (
    SELECT
        window_id,
        unnest(['urine', CASE WHEN hours >= $daily_urine_hours THEN 'daily_urine' END]) AS concept,
        unnest([exact_decimal(total), exact_decimal(24 * total / hours)]) AS value,
        known_at
    FROM urine_totals
    WHERE total >= 0
)

SELECT * FROM results
UNION ALL
SELECT * FROM observations
UNION ALL
SELECT *
FROM (
    SELECT * FROM oxygenation
    UNION ALL
    SELECT * FROM doses
    UNION ALL
    SELECT * FROM urine
) AS derived
WHERE concept IN (SELECT wanted.concept FROM wanted)
