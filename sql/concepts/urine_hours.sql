-- One row per urine record: for how many hours in a row, counting back from it, each hour's urine was low.
-- `records` comes from concepts.urine_records. The counts hold only as far back as records cover the time.
-- Empty unless `urine_rule` is every_hour.
-- @template
WITH marks AS (
    SELECT
        records.series_id,
        records.till,
        records.weight,
        records.collected,
        hours.back,
        records.till - microseconds_in(hours.back) AS mark
    FROM records
    CROSS JOIN generate_series(0, greatest($stage3_urine_hours, $anuria_hours)) AS hours (back)
    WHERE $urine_rule = 'every_hour'
),

since_marks AS (
    SELECT
        marks.series_id,
        marks.till,
        marks.weight,
        marks.back,
        earliest.span,
        urine_since(marks.mark, marks.collected, earliest.record) AS urine
    FROM marks
    ASOF INNER JOIN records AS earliest ON marks.series_id = earliest.series_id AND marks.mark <= earliest.till
),

-- An hour's rate is the fraction urine / kg_hours.
single_hours AS (
    SELECT
        series_id,
        till,
        back,
        urine * lag(span) OVER backward - lag(urine) OVER backward * span AS urine,
        cast(weight AS HUGEINT) * span * lag(span) OVER backward AS kg_hours
    FROM since_marks
    WINDOW backward AS (PARTITION BY series_id, till ORDER BY back)
)

SELECT
    series_id,
    till,
    coalesce(min(back - 1) FILTER (WHERE urine < 0), max(back)) AS sound_hours,  -- With no negative volume.
    coalesce(
        min(back - 1) FILTER (WHERE NOT is_rate_below(urine, kg_hours, $oliguria_rate)), max(back)
    ) AS low_hours,  -- Below the rate of stages 1 and 2.
    coalesce(
        min(back - 1) FILTER (WHERE NOT is_rate_below(urine, kg_hours, $stage3_urine_rate)), max(back)
    ) AS very_low_hours  -- Below that of stage 3.
FROM single_hours
GROUP BY series_id, till
