-- One row per series and time of a creatinine, a urine record, a start or end of dialysis, or one of `moments`:
-- the highest of the latest creatinine stage, the latest urine stage and dialysis.
-- `creatinine` comes from concepts.creatinine_stages and `urine` from concepts.urine_stages. `dialysis` has
-- series_id, started_at and ended_at (null while it goes on); `moments` has series_id and occurred_at.
-- @template
WITH other_events AS (
    SELECT
        series_id,
        started_at AS occurred_at,
        coalesce(ended_at, 'infinity') AS dialysis_until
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
        timeline AS (PARTITION BY series_id ORDER BY epoch_us(occurred_at)),
        so_far AS (timeline ROWS UNBOUNDED PRECEDING),
        -- sqlfluff parses only a literal as a bound. -- noqa: disable=PRS
        creatinine_hold AS (timeline RANGE microseconds_in($creatinine_hold_hours) PRECEDING),
        urine_hold AS (timeline RANGE microseconds_in($urine_hold_hours) PRECEDING)
),  -- noqa: enable=PRS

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
