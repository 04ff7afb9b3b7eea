-- One row per series and time of a creatinine, a urine record, a start or end of dialysis, or one of `moments`:
-- the highest of the latest creatinine stage, the latest urine stage and dialysis.
-- `creatinine` comes from concepts.creatinine_stages and `urine` from concepts.urine_stages. `dialysis` has
-- series_id, started_at and ended_at (null while it goes on); `moments` has series_id and occurred_at.
-- @template
WITH events AS (
    SELECT
        series_id,
        occurred_at,
        stage AS creatinine_stage,
        reason AS creatinine_reason,
        creatinine,
        absolute_reference,
        relative_reference
    FROM creatinine
    UNION ALL BY NAME
    SELECT
        series_id,
        occurred_at,
        stage AS urine_stage,
        reason AS urine_reason,
        weight,
        rate_6h,
        rate_12h,
        rate_24h
    FROM urine
    UNION ALL BY NAME
    SELECT
        series_id,
        started_at AS occurred_at,
        coalesce(ended_at, 'infinity') AS dialysis_until
    FROM dialysis
    UNION ALL BY NAME
    SELECT
        series_id,
        ended_at AS occurred_at
    FROM dialysis
    WHERE ended_at IS NOT NULL
    UNION ALL BY NAME
    SELECT
        series_id,
        occurred_at
    FROM moments
),

times AS (
    SELECT
        series_id,
        occurred_at,
        any_value(creatinine_stage) AS creatinine_stage,
        any_value(creatinine_reason) AS creatinine_reason,
        any_value(creatinine) AS creatinine,
        any_value(absolute_reference) AS absolute_reference,
        any_value(relative_reference) AS relative_reference,
        any_value(urine_stage) AS urine_stage,
        any_value(urine_reason) AS urine_reason,
        any_value(weight) AS weight,
        any_value(rate_6h) AS rate_6h,
        any_value(rate_12h) AS rate_12h,
        any_value(rate_24h) AS rate_24h,
        max(dialysis_until) AS dialysis_until
    FROM events
    GROUP BY series_id, occurred_at
),

held AS (
    SELECT
        *,
        last_value(creatinine_stage IGNORE NULLS) OVER creatinine_hold AS held_creatinine_stage,
        last_value(creatinine_reason IGNORE NULLS) OVER creatinine_hold AS held_creatinine_reason,
        last_value(urine_stage IGNORE NULLS) OVER urine_hold AS held_urine_stage,
        last_value(
            CASE WHEN urine_stage IS NOT NULL THEN urine_reason END IGNORE NULLS
        ) OVER urine_hold AS held_urine_reason,
        -- An episode is over at its end, but counts at its start however short it is.
        dialysis_until IS NOT NULL OR coalesce(max(dialysis_until) OVER so_far > occurred_at, FALSE) AS on_dialysis
    FROM times
    WINDOW
        so_far AS (PARTITION BY series_id ORDER BY occurred_at ROWS UNBOUNDED PRECEDING),
        creatinine_hold AS (
            PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $creatinine_hold_hours HOUR PRECEDING
        ),
        urine_hold AS (PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $urine_hold_hours HOUR PRECEDING)
),

staged AS (
    SELECT
        *,
        CASE WHEN on_dialysis THEN 3 ELSE greatest(held_creatinine_stage, held_urine_stage) END AS stage
    FROM held
)

SELECT
    series_id,
    occurred_at,
    creatinine_stage,  -- Of a creatinine sampled at this time.
    urine_stage,  -- Of a urine record at this time.
    stage,  -- 0 to 3; null if there is nothing recent to judge by.
    CASE
        WHEN stage IS NULL THEN coalesce(urine_reason, 'no recent creatinine or urine stage')
        ELSE concat_ws(
            '; ',
            CASE WHEN on_dialysis THEN 'dialysis' END,
            CASE WHEN held_creatinine_stage = stage THEN held_creatinine_reason END,
            CASE WHEN held_urine_stage = stage THEN held_urine_reason END,
            CASE WHEN urine_stage IS NULL THEN urine_reason END
        )
    END AS reason,  -- The rules that give the stage, and the values behind them.
    held_creatinine_stage,  -- The latest creatinine stage that still counts.
    held_urine_stage,  -- The latest urine stage that still counts.
    on_dialysis,
    creatinine,
    absolute_reference,
    relative_reference,
    weight,
    rate_6h,
    rate_12h,
    rate_24h
FROM staged
