-- One row per series and time of a urine record: its KDIGO stage by urine, and the rates behind it.
-- `urine` has series_id, occurred_at and value, in mL and negative for irrigant put in; `weights` has the same, in kg.
-- A window is judged only if records cover all of it, there is a weight, and its net volume is not negative.
-- @template
WITH records AS (
    SELECT * FROM concepts.urine_records(urine := urine, weights := weights)
),

summed AS (
    SELECT
        series_id,
        occurred_at,
        till,
        weight,
        till - last_value(CASE WHEN NOT continues THEN since END IGNORE NULLS) OVER so_far AS covered,
        sum(volume) OVER stage1 AS total_1,
        sum(volume) OVER stage2 AS total_2,
        sum(volume) OVER stage3 AS total_3,
        sum(volume) OVER anuria AS total_anuria,
        first_value(record) OVER stage1 AS earliest_1,
        first_value(record) OVER stage2 AS earliest_2,
        first_value(record) OVER stage3 AS earliest_3,
        first_value(record) OVER anuria AS earliest_anuria
    FROM records
    WINDOW
        so_far AS (PARTITION BY series_id ORDER BY occurred_at ROWS UNBOUNDED PRECEDING),
        stage1 AS (PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $stage1_urine_hours HOUR PRECEDING),
        stage2 AS (PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $stage2_urine_hours HOUR PRECEDING),
        stage3 AS (PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $stage3_urine_hours HOUR PRECEDING),
        anuria AS (PARTITION BY series_id ORDER BY occurred_at RANGE INTERVAL $anuria_hours HOUR PRECEDING)
),

covered AS (
    SELECT
        summed.*,
        hourly.low_hours,
        hourly.very_low_hours,
        summed.covered // microseconds_in(1) AS covered_hours,
        least(summed.covered // microseconds_in(1), hourly.sound_hours) AS usable_hours
    FROM summed
    LEFT JOIN concepts.urine_hours(records := records) AS hourly
        ON summed.series_id = hourly.series_id AND summed.till = hourly.till
),

rated AS (
    SELECT
        series_id,
        occurred_at,
        weight,
        covered_hours,
        low_hours,
        very_low_hours,
        urine_rate($stage1_urine_hours, till, total_1, earliest_1, weight, usable_hours) AS rate_1,
        urine_rate($stage2_urine_hours, till, total_2, earliest_2, weight, usable_hours) AS rate_2,
        urine_rate($stage3_urine_hours, till, total_3, earliest_3, weight, usable_hours) AS rate_3,
        urine_rate($anuria_hours, till, total_anuria, earliest_anuria, weight, usable_hours) AS rate_anuria
    FROM covered
),

-- A rate is given only for a window that can be judged. With every hour low, its mean is low too.
judged AS (
    SELECT
        *,
        CASE
            WHEN rate_anuria = 0 THEN 'anuria'
            WHEN rate_3 < $stage3_urine_rate AND coalesce(very_low_hours >= $stage3_urine_hours, TRUE) THEN 'stage3'
            WHEN rate_2 < $oliguria_rate AND coalesce(low_hours >= $stage2_urine_hours, TRUE) THEN 'stage2'
            WHEN rate_1 < $oliguria_rate AND coalesce(low_hours >= $stage1_urine_hours, TRUE) THEN 'stage1'
            WHEN coalesce(rate_1, rate_2, rate_3) IS NOT NULL THEN 'none'
        END AS rule
    FROM rated
)

SELECT
    series_id,
    occurred_at,
    weight,  -- kg.
    cast(rate_1 AS DOUBLE) AS rate_6h,  -- Mean mL/kg/h over stage 1's window; null if it cannot be judged.
    cast(rate_2 AS DOUBLE) AS rate_12h,  -- The same over stage 2's.
    cast(rate_3 AS DOUBLE) AS rate_24h,  -- The same over stage 3's.
    CASE rule
        WHEN 'none' THEN 0 WHEN 'stage1' THEN 1 WHEN 'stage2' THEN 2 WHEN 'stage3' THEN 3 WHEN 'anuria' THEN 3
    END AS stage,  -- 0 to 3; null if no window can be judged.
    CASE
        WHEN rule = 'none' THEN 'no oliguria'
        WHEN rule = 'stage1' THEN oliguria_reason(rate_1, $oliguria_rate, $stage1_urine_hours)
        WHEN rule = 'stage2' THEN oliguria_reason(rate_2, $oliguria_rate, $stage2_urine_hours)
        WHEN rule = 'stage3' THEN oliguria_reason(rate_3, $stage3_urine_rate, $stage3_urine_hours)
        WHEN rule = 'anuria' THEN concat('no urine over ', $anuria_hours, ' h')
        WHEN weight IS NULL THEN 'urine not assessable: no weight'
        WHEN covered_hours < $stage1_urine_hours
            THEN concat('urine not assessable: records cover under ', $stage1_urine_hours, ' h')
        ELSE 'urine not assessable: negative net volume'
    END AS reason  -- The rule that was met and the rate behind it, or why there is no stage.
FROM judged
