-- For each of `spans` and hour: what enters and leaves the rolling sums of vital signs and fluids.
-- A value enters when it becomes known, and leaves when it is too old. Decimals keep the sums exact.
-- @template
WITH amounts AS (
    SELECT patient_id, concept, occurred_at, known_at, value FROM core.vitals
    WHERE concept IN ('heart_rate', 'systolic_pressure', 'mean_pressure', 'respiratory_rate', 'temperature', 'spo2')
    UNION ALL
    SELECT patient_id, 'intake' AS concept, occurred_at, known_at, value FROM core.intakes
    UNION ALL
    SELECT
        patient_id,
        'output' AS concept,
        occurred_at,
        known_at,
        CASE WHEN concept = 'irrigant' THEN value ELSE -value END AS value
    FROM core.outputs
),

timed AS (
    SELECT
        spans.stay_id,
        amounts.concept,
        amounts.value,
        next_hour(spans.entered_at, amounts.known_at) AS enters,
        greatest(enters, next_hour(spans.entered_at, amounts.occurred_at + INTERVAL $mean_hours HOUR)) AS leaves
    FROM spans
    INNER JOIN amounts
        ON
            spans.patient_id = amounts.patient_id
            AND amounts.occurred_at >= spans.entered_at AND amounts.known_at <= spans.ends_at
),

batches AS (
    SELECT
        stay_id,
        enters,
        leaves,
        cast(sum(value) FILTER (WHERE concept = 'heart_rate') AS DECIMAL(18, 5)) AS heart_rate_sum,
        count(*) FILTER (WHERE concept = 'heart_rate') AS heart_rate_count,
        cast(sum(value) FILTER (WHERE concept = 'systolic_pressure') AS DECIMAL(18, 5)) AS systolic_pressure_sum,
        count(*) FILTER (WHERE concept = 'systolic_pressure') AS systolic_pressure_count,
        cast(sum(value) FILTER (WHERE concept = 'mean_pressure') AS DECIMAL(18, 5)) AS mean_pressure_sum,
        count(*) FILTER (WHERE concept = 'mean_pressure') AS mean_pressure_count,
        cast(sum(value) FILTER (WHERE concept = 'respiratory_rate') AS DECIMAL(18, 5)) AS respiratory_rate_sum,
        count(*) FILTER (WHERE concept = 'respiratory_rate') AS respiratory_rate_count,
        cast(sum(value) FILTER (WHERE concept = 'temperature') AS DECIMAL(18, 5)) AS temperature_sum,
        count(*) FILTER (WHERE concept = 'temperature') AS temperature_count,
        cast(sum(value) FILTER (WHERE concept = 'spo2') AS DECIMAL(18, 5)) AS spo2_sum,
        count(*) FILTER (WHERE concept = 'spo2') AS spo2_count,
        cast(sum(value) FILTER (WHERE concept IN ('intake', 'output')) AS DECIMAL(18, 5)) AS fluid,
        bool_or(concept = 'intake') AS has_intake
    FROM timed
    GROUP BY stay_id, enters, leaves
)

SELECT
    stay_id,
    hour,
    cast(sum(sign * heart_rate_sum) AS DECIMAL(18, 5)) AS heart_rate_sum,
    cast(sum(sign * heart_rate_count) AS BIGINT) AS heart_rate_count,
    cast(sum(sign * systolic_pressure_sum) AS DECIMAL(18, 5)) AS systolic_pressure_sum,
    cast(sum(sign * systolic_pressure_count) AS BIGINT) AS systolic_pressure_count,
    cast(sum(sign * mean_pressure_sum) AS DECIMAL(18, 5)) AS mean_pressure_sum,
    cast(sum(sign * mean_pressure_count) AS BIGINT) AS mean_pressure_count,
    cast(sum(sign * respiratory_rate_sum) AS DECIMAL(18, 5)) AS respiratory_rate_sum,
    cast(sum(sign * respiratory_rate_count) AS BIGINT) AS respiratory_rate_count,
    cast(sum(sign * temperature_sum) AS DECIMAL(18, 5)) AS temperature_sum,
    cast(sum(sign * temperature_count) AS BIGINT) AS temperature_count,
    cast(sum(sign * spo2_sum) AS DECIMAL(18, 5)) AS spo2_sum,
    cast(sum(sign * spo2_count) AS BIGINT) AS spo2_count,
    sum(sign * fluid) AS recent_fluid,
    sum(fluid) FILTER (WHERE sign = 1) AS fluid,
    bool_or(has_intake) AS has_intake
FROM (SELECT *, unnest([enters, leaves]) AS hour, unnest([1, -1]) AS sign FROM batches)
GROUP BY stay_id, hour
