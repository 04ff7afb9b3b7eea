-- One row per urine or irrigant record since ICU entry, and the time that it adds to what the records cover.
-- That is reckoned in the order of entry, so a later entry never changes a row that was already known.
WITH records AS (
    SELECT
        outputs.patient_id,
        outputs.stay_id,
        outputs.occurred_at,
        outputs.known_at,
        net_urine(outputs.concept, outputs.value) AS volume,
        coalesce(max(outputs.occurred_at) OVER entered_before, stays.entered_at) AS covered_until
    FROM core.outputs AS outputs
    INNER JOIN core.stays AS stays ON outputs.stay_id = stays.stay_id AND outputs.occurred_at >= stays.entered_at
    WHERE outputs.concept IN ('urine', 'irrigant')
    WINDOW entered_before AS (
        PARTITION BY outputs.stay_id ORDER BY outputs.known_at, outputs.occurred_at, outputs.concept, outputs.value
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
)

SELECT
    patient_id,
    stay_id,
    occurred_at,
    known_at,
    volume,  -- mL; negative for irrigant put in.
    CASE
        WHEN occurred_at > covered_until + INTERVAL $urine_gap_hours HOUR THEN 3600 * $lone_urine_hours
        ELSE greatest(epoch_us(occurred_at) - epoch_us(covered_until), 0) // 1000000
    END AS covered_seconds  -- The time since the previous record, unless that is a gap.
FROM records
