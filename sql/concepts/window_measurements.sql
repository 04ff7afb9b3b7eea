-- One row per window (see window_values.sql) and single measurement in it, for the concepts in `wanted`.
-- @template
WITH periods AS (
    SELECT * FROM concepts.window_periods(windows := windows)
),

results AS (
    SELECT
        periods.window_id,
        labs.concept,
        median(labs.value) AS value,
        max(labs.known_at) AS known_at
    FROM periods
    INNER JOIN core.labs AS labs
        ON
            periods.patient_id = labs.patient_id AND periods.period = period_of(labs.occurred_at, $period_hours)
            AND labs.occurred_at BETWEEN periods.starts_at AND periods.ends_at
    WHERE
        labs.concept IN (SELECT wanted.concept FROM wanted)
        AND is_seen(labs.known_at, labs.superseded_at, periods.known_by)
    GROUP BY periods.window_id, labs.concept, labs.occurred_at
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
        periods.window_id,
        chart.concept,
        chart.value,
        chart.known_at
    FROM periods
    INNER JOIN chart
        ON
            periods.stay_id = chart.stay_id AND periods.period = period_of(chart.occurred_at, $period_hours)
            AND chart.occurred_at BETWEEN periods.starts_at AND periods.ends_at
    WHERE chart.concept IN (SELECT wanted.concept FROM wanted) AND is_seen(chart.known_at, NULL, periods.known_by)
),

gases AS (
    SELECT
        periods.window_id,
        -- Its own FiO2, else the last one charted.
        arg_max((pairs.fio2, pairs.known_at), (pairs.is_own, pairs.fio2_at, pairs.fio2, pairs.known_at)) AS oxygen,
        exact_decimal(100 * median(pairs.pao2) / oxygen[1]) AS ratio,
        min(pairs.ventilation_known_at) FILTER (
            WHERE is_seen(pairs.ventilation_known_at, NULL, periods.known_by)
        ) AS ventilation_known_at,
        min(pairs.support_known_at) FILTER (
            WHERE is_seen(pairs.support_known_at, NULL, periods.known_by)
        ) AS support_known_at
    FROM periods
    INNER JOIN concepts.gas_pairs AS pairs
        ON
            periods.patient_id = pairs.patient_id AND periods.period = period_of(pairs.occurred_at, $period_hours)
            AND pairs.occurred_at BETWEEN periods.starts_at AND periods.ends_at
    WHERE is_seen(pairs.known_at, pairs.superseded_at, periods.known_by)
    GROUP BY periods.window_id, pairs.occurred_at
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
)

SELECT * FROM results
UNION ALL
SELECT * FROM observations
UNION ALL
SELECT * FROM oxygenation
WHERE concept IN (SELECT wanted.concept FROM wanted)
UNION ALL
SELECT * FROM doses
WHERE concept IN (SELECT wanted.concept FROM wanted)
