-- One row per series and time of a creatinine, a urine record, a start or end of dialysis, or one of `moments`:
-- the highest of the latest creatinine stage, the latest urine stage and dialysis.
-- `creatinine` comes from concepts.creatinine_stages and `urine` from concepts.urine_stages. `dialysis` has
-- series_id, started_at and ended_at (null while it goes on); `moments` has series_id and occurred_at.
-- @template
WITH other_events AS (
    SELECT
        series_id,
        started_at AS occurred_at,
        -- Episodes may overlap.
        max(coalesce(ended_at, 'infinity')) OVER (PARTITION BY series_id ORDER BY started_at) AS dialysis_until
    FROM dialysis
    UNION ALL
    SELECT
        series_id,
        ended_at AS occurred_at,
        NULL AS dialysis_until
    FROM dialysis
    WHERE ended_at IS NOT NULL
    UNION ALL
    SELECT
        series_id,
        occurred_at,
        NULL AS dialysis_until
    FROM moments
),

other_times AS (
    SELECT
        series_id,
        occurred_at,
        max(dialysis_until) AS dialysis_until
    FROM other_events
    GROUP BY series_id, occurred_at
),

times AS (
    SELECT
        coalesce(urine.series_id, creatinine.series_id, other_times.series_id) AS series_id,
        coalesce(urine.occurred_at, creatinine.occurred_at, other_times.occurred_at) AS occurred_at,
        creatinine.stage AS creatinine_stage,
        creatinine.reason AS creatinine_reason,
        creatinine.creatinine,
        creatinine.absolute_reference,
        creatinine.relative_reference,
        urine.stage AS urine_stage,
        urine.reason AS urine_reason,
        urine.weight,
        urine.rate_6h,
        urine.rate_12h,
        urine.rate_24h,
        other_times.dialysis_until
    FROM creatinine
    FULL JOIN other_times
        ON creatinine.series_id = other_times.series_id AND creatinine.occurred_at = other_times.occurred_at
    FULL JOIN urine
        ON
            coalesce(creatinine.series_id, other_times.series_id) = urine.series_id
            AND coalesce(creatinine.occurred_at, other_times.occurred_at) = urine.occurred_at
),

latest AS (
    SELECT
        *,
        last_value(
            CASE WHEN creatinine_stage IS NOT NULL THEN occurred_at END IGNORE NULLS
        ) OVER so_far AS last_creatinine_at,
        last_value(creatinine_stage IGNORE NULLS) OVER so_far AS last_creatinine_stage,
        last_value(creatinine_reason IGNORE NULLS) OVER so_far AS held_creatinine_reason,
        last_value(CASE WHEN urine_stage IS NOT NULL THEN occurred_at END IGNORE NULLS) OVER so_far AS last_urine_at,
        last_value(urine_stage IGNORE NULLS) OVER so_far AS last_urine_stage,
        last_value(
            CASE WHEN urine_stage IS NOT NULL THEN urine_reason END IGNORE NULLS
        ) OVER so_far AS held_urine_reason,
        last_value(dialysis_until IGNORE NULLS) OVER so_far AS last_dialysis_until
    FROM times
    WINDOW so_far AS (PARTITION BY series_id ORDER BY occurred_at ROWS UNBOUNDED PRECEDING)
),

held AS (
    SELECT
        *,
        CASE
            WHEN hours_between(last_creatinine_at, occurred_at) <= $creatinine_hold_hours THEN last_creatinine_stage
        END AS held_creatinine_stage,
        CASE
            WHEN hours_between(last_urine_at, occurred_at) <= $urine_hold_hours THEN last_urine_stage
        END AS held_urine_stage,
        -- An episode is over at its end, but counts at its start however short it is.
        dialysis_until IS NOT NULL OR coalesce(last_dialysis_until > occurred_at, FALSE) AS on_dialysis
    FROM latest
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
