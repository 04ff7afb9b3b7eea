-- One row per series and time of a urine record: its KDIGO stage by urine, and the rates behind it.
-- `urine` has series_id, occurred_at and value, in mL and negative for irrigant put in; `weights` has the same, in kg.
-- A window is judged only if records cover all of it, there is a weight, and its net volume is not negative.
-- @template
WITH records AS (
    SELECT
        *,
        { 'till': till, 'span': span, 'volume': volume, 'collected': collected } AS record
    FROM concepts.urine_records(urine := urine, weights := weights)
),

-- A window's urine is the difference of two running totals, so all that it needs is the record in which it starts.
framed AS (
    SELECT
        series_id,
        till,
        weight,
        collected,
        (till - max(CASE WHEN NOT continues THEN till - span END) OVER timeline)
        // microseconds_in(1) AS covered_hours,
        first_value(record) OVER stage1 AS earliest_1,
        first_value(record) OVER stage2 AS earliest_2,
        first_value(record) OVER stage3 AS earliest_3,
        first_value(record) OVER anuria AS earliest_anuria
    FROM records
    WINDOW
        timeline AS (PARTITION BY series_id ORDER BY till ROWS UNBOUNDED PRECEDING),
        -- sqlfluff parses only a literal as a bound. -- noqa: disable=PRS
        stage1 AS (PARTITION BY series_id ORDER BY till RANGE microseconds_in($stage1_urine_hours) PRECEDING),
        stage2 AS (PARTITION BY series_id ORDER BY till RANGE microseconds_in($stage2_urine_hours) PRECEDING),
        stage3 AS (PARTITION BY series_id ORDER BY till RANGE microseconds_in($stage3_urine_hours) PRECEDING),
        anuria AS (PARTITION BY series_id ORDER BY till RANGE microseconds_in($anuria_hours) PRECEDING)
),  -- noqa: enable=PRS

usable AS (
    SELECT
        framed.*,
        hourly.low_hours,
        hourly.very_low_hours,
        CASE WHEN framed.weight > 0 THEN least(framed.covered_hours, hourly.sound_hours) END AS usable_hours
    FROM framed
    LEFT JOIN concepts.urine_hours(records := records) AS hourly
        ON framed.series_id = hourly.series_id AND framed.till = hourly.till
),

-- A window's rate is the fraction urine / kg_hours.
measured AS (
    SELECT
        series_id,
        till,
        weight,
        covered_hours,
        low_hours,
        very_low_hours,
        urine_within($stage1_urine_hours, till, collected, earliest_1, usable_hours) AS urine_1,
        urine_within($stage2_urine_hours, till, collected, earliest_2, usable_hours) AS urine_2,
        urine_within($stage3_urine_hours, till, collected, earliest_3, usable_hours) AS urine_3,
        -- Equal windows, which these are by default, are searched only once.
        CASE
            WHEN $anuria_hours = $stage2_urine_hours THEN urine_2
            ELSE urine_within($anuria_hours, till, collected, earliest_anuria, usable_hours)
        END = 0 AS is_anuric,
        cast(weight * $stage1_urine_hours AS HUGEINT) * struct_extract(earliest_1, 'span') AS kg_hours_1,
        cast(weight * $stage2_urine_hours AS HUGEINT) * struct_extract(earliest_2, 'span') AS kg_hours_2,
        cast(weight * $stage3_urine_hours AS HUGEINT) * struct_extract(earliest_3, 'span') AS kg_hours_3
    FROM usable
),

-- With every hour low the mean is low too, so that rule only adds a condition.
staged AS (
    SELECT
        *,
        urine_1 / kg_hours_1 AS rate_6h,
        urine_2 / kg_hours_2 AS rate_12h,
        urine_3 / kg_hours_3 AS rate_24h,
        CASE
            WHEN is_anuric THEN 3
            WHEN
                is_rate_below(urine_3, kg_hours_3, $stage3_urine_rate)
                AND coalesce(very_low_hours >= $stage3_urine_hours, TRUE) THEN 3
            WHEN
                is_rate_below(urine_2, kg_hours_2, $oliguria_rate)
                AND coalesce(low_hours >= $stage2_urine_hours, TRUE) THEN 2
            WHEN
                is_rate_below(urine_1, kg_hours_1, $oliguria_rate)
                AND coalesce(low_hours >= $stage1_urine_hours, TRUE) THEN 1
            WHEN coalesce(urine_1, urine_2, urine_3) IS NOT NULL THEN 0
        END AS stage
    FROM measured
)

SELECT
    series_id,
    make_timestamp(till) AS occurred_at,
    cast(weight AS INTEGER) * 0.00001 AS weight,  -- kg.
    rate_6h,  -- Mean mL/kg/h over stage 1's window; null if it cannot be judged.
    rate_12h,  -- The same over stage 2's.
    rate_24h,  -- The same over stage 3's.
    stage,  -- 0 to 3; null if no window can be judged.
    CASE
        WHEN stage = 0 THEN 'no oliguria'
        WHEN stage = 1 THEN oliguria_reason(rate_6h, $oliguria_rate, $stage1_urine_hours)
        WHEN stage = 2 THEN oliguria_reason(rate_12h, $oliguria_rate, $stage2_urine_hours)
        WHEN is_anuric THEN concat('no urine over ', $anuria_hours, ' h')
        WHEN stage = 3 THEN oliguria_reason(rate_24h, $stage3_urine_rate, $stage3_urine_hours)
        WHEN weight IS NULL THEN 'urine not assessable: no weight'
        WHEN covered_hours < $stage1_urine_hours
            THEN concat('urine not assessable: records cover under ', $stage1_urine_hours, ' h')
        ELSE 'urine not assessable: negative net volume'
    END AS reason  -- The rule that was met and the rate behind it, or why there is no stage.
FROM staged
