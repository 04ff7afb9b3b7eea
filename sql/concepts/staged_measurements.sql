-- One row per row of `measurements`, with its KDIGO stages: what `aki kdigo` runs.
-- `measurements` has position, series_id, occurred_at, creatinine, urine_ml, weight_kg, dialysis, admitted_at, age,
-- sex and baseline_creatinine. Creatinine stays in its own unit, of which `units_per_mg_dl` make 1 mg/dL.
-- @template
WITH results AS (
    SELECT
        series_id,
        occurred_at,
        exact_decimal(creatinine) AS value
    FROM measurements
    WHERE creatinine IS NOT NULL
),

urine AS (
    SELECT
        series_id,
        occurred_at,
        exact_decimal(urine_ml) AS value
    FROM measurements
    WHERE urine_ml IS NOT NULL
),

weights AS (
    SELECT
        series_id,
        occurred_at,
        exact_decimal(weight_kg) AS value
    FROM measurements
    WHERE weight_kg IS NOT NULL
),

subjects AS (
    SELECT
        series_id,
        coalesce(min(admitted_at), min(occurred_at)) AS admitted_at,
        min(age) AS age,
        min(sex) AS sex,
        min(baseline_creatinine) AS given_baseline
    FROM measurements
    GROUP BY series_id
),

dialysis_states AS (
    SELECT
        series_id,
        occurred_at,
        bool_or(dialysis) AS is_on
    FROM measurements
    WHERE dialysis IS NOT NULL
    GROUP BY series_id, occurred_at
),

-- Dialysis goes on until a row says otherwise.
episodes AS (
    SELECT
        series_id,
        occurred_at AS started_at,
        lead(occurred_at) OVER (PARTITION BY series_id ORDER BY occurred_at) AS ended_at
    FROM dialysis_states
    QUALIFY is_on
),

baselines AS (
    SELECT
        series_id,
        applies_from,
        CASE $baseline WHEN 'back_calculated' THEN baseline * $units_per_mg_dl ELSE baseline END AS baseline
    FROM concepts.creatinine_baselines(results := results, subjects := subjects)
),

by_creatinine AS (
    SELECT * FROM concepts.creatinine_stages(results := results, baselines := baselines)
),

by_urine AS (
    SELECT * FROM concepts.urine_stages(urine := urine, weights := weights)
)

SELECT
    measurements.position,
    CASE WHEN measurements.creatinine IS NOT NULL THEN stages.creatinine_stage END AS creatinine_stage,
    CASE WHEN measurements.urine_ml IS NOT NULL THEN stages.urine_stage END AS urine_stage,
    stages.stage,
    stages.reason
FROM measurements
INNER JOIN concepts.overall_stages(
    creatinine := by_creatinine, urine := by_urine, dialysis := episodes, moments := measurements
) AS stages ON measurements.series_id = stages.series_id AND measurements.occurred_at = stages.occurred_at
ORDER BY measurements.position
