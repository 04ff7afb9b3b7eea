-- One row per urine record: for how many hours in a row, counting back from it, each hour's urine was low.
-- `records` comes from concepts.urine_records. The counts hold only as far back as records cover the time.
-- Empty unless `urine_rule` is every_hour.
-- @template
WITH running AS (
    SELECT
        series_id,
        till,
        weight,
        volume,
        since,
        record,
        sum(volume) OVER (PARTITION BY series_id ORDER BY till ROWS UNBOUNDED PRECEDING) AS collected
    FROM records
    WHERE $urine_rule = 'every_hour'
),

marks AS (
    SELECT
        running.series_id,
        running.till,
        running.weight,
        running.collected,
        hours.back,
        running.till - microseconds_in(hours.back) AS mark
    FROM running
    CROSS JOIN generate_series(0, greatest($stage3_urine_hours, $anuria_hours)) AS hours (back)
),

since_marks AS (
    SELECT
        marks.series_id,
        marks.till,
        marks.weight,
        marks.back,
        earliest.till - earliest.since AS span,
        scaled_urine_since(
            marks.mark, marks.collected - earliest.collected + earliest.volume, earliest.record
        ) AS scaled
    FROM marks
    ASOF INNER JOIN running AS earliest ON marks.series_id = earliest.series_id AND marks.mark <= earliest.till
),

-- An hour's mL/kg is the fraction urine / per.
single_hours AS (
    SELECT
        series_id,
        till,
        back,
        scaled * lag(span) OVER backward - lag(scaled) OVER backward * span AS urine,
        cast(weight AS DECIMAL(38, 5)) * span * lag(span) OVER backward AS per
    FROM since_marks
    WINDOW backward AS (PARTITION BY series_id, till ORDER BY back)
)

SELECT
    series_id,
    till,
    coalesce(min(back - 1) FILTER (WHERE urine < 0), max(back)) AS sound_hours,  -- Hours with no negative volume.
    coalesce(min(back - 1) FILTER (WHERE urine >= per * $oliguria_rate), max(back)) AS low_hours,
    coalesce(min(back - 1) FILTER (WHERE urine >= per * $stage3_urine_rate), max(back)) AS very_low_hours
FROM single_hours
GROUP BY series_id, till
