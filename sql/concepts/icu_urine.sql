-- One row per urine or irrigant record since ICU entry, with the time that it covers: that since the previous record.
-- A record entered late takes time from the one after it. Two rows with no volume, known when the late record is,
-- swap that one's old time for its new. So no row ever changes, and those known at any moment add up correctly.
WITH records AS MATERIALIZED (
    SELECT
        outputs.patient_id,
        outputs.stay_id,
        outputs.occurred_at,
        outputs.known_at,
        net_urine(outputs.concept, outputs.value) AS volume,
        row_number() OVER entered_before AS entry,
        max(outputs.occurred_at) OVER entered_before AS latest_at
    FROM core.outputs AS outputs
    INNER JOIN core.stays AS stays ON outputs.stay_id = stays.stay_id AND outputs.occurred_at >= stays.entered_at
    WHERE outputs.concept IN ('urine', 'irrigant')
    WINDOW entered_before AS (
        PARTITION BY outputs.stay_id ORDER BY outputs.known_at, outputs.occurred_at, outputs.concept, outputs.value
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
),

-- Only a late record needs a search for its neighbours among those entered before it.
late AS (
    SELECT
        records.patient_id,
        records.stay_id,
        records.occurred_at,
        records.known_at,
        records.volume,
        max(earlier.occurred_at) FILTER (WHERE earlier.occurred_at <= records.occurred_at) AS previous_at,
        min(earlier.occurred_at) FILTER (WHERE earlier.occurred_at > records.occurred_at) AS next_at
    FROM records
    INNER JOIN records AS earlier ON records.stay_id = earlier.stay_id AND records.entry > earlier.entry
    WHERE records.occurred_at < records.latest_at
    GROUP BY records.patient_id, records.stay_id, records.occurred_at, records.known_at, records.volume, records.entry
),

periods AS (
    SELECT patient_id, stay_id, occurred_at, known_at, volume, latest_at AS previous_at, 1 AS sign FROM records
    WHERE coalesce(occurred_at >= latest_at, TRUE)
    UNION ALL
    SELECT
        patient_id,
        stay_id,
        unnest([late.occurred_at, late.next_at, late.next_at]) AS occurred_at,
        known_at,
        unnest([late.volume, 0, 0]) AS volume,
        unnest([late.previous_at, late.occurred_at, late.previous_at]) AS previous_at,
        unnest([1, 1, -1]) AS sign
    FROM late
)

SELECT
    patient_id,
    stay_id,
    occurred_at,
    known_at,
    volume,  -- mL; negative for irrigant put in.
    sign * CASE
        WHEN occurred_at <= previous_at + INTERVAL $urine_gap_hours HOUR
            THEN (epoch_us(occurred_at) - epoch_us(previous_at)) // 1000000
        ELSE 3600 * $lone_urine_hours
    END AS covered_seconds  -- To be summed. The first record, and one after a gap, covers $lone_urine_hours h.
FROM periods
