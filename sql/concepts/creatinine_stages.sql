-- One row per series and sampling time: its KDIGO stage by creatinine.
-- `results` has series_id, occurred_at and value; `baselines` comes from concepts.creatinine_baselines.
-- A fixed baseline replaces the reference of the ratios. The absolute rise is always one within its look-back.
-- @template
WITH anchored AS (
    SELECT
        rises.series_id,
        rises.occurred_at,
        rises.creatinine,
        rises.absolute_reference,
        coalesce(baselines.baseline, rises.relative_reference) AS relative_reference,
        baselines.baseline IS NOT NULL AS is_fixed
    FROM concepts.creatinine_rises(results := results) AS rises
    LEFT JOIN baselines
        ON rises.series_id = baselines.series_id AND coalesce(rises.occurred_at >= baselines.applies_from, TRUE)
),

tested AS (
    SELECT
        *,
        is_creatinine_rise(
            creatinine, absolute_reference, relative_reference, $absolute_rise, $relative_rise
        ) AS is_rise
    FROM anchored
),

staged AS (
    SELECT
        *,
        creatinine_stage(
            creatinine, relative_reference, is_rise,
            $stage2_ratio, $stage3_ratio, $stage3_creatinine, $stage3_needs_rise
        ) AS stage,
        CASE
            WHEN reaches_ratio(creatinine, relative_reference, $stage3_ratio) THEN plain_number($stage3_ratio)
            WHEN reaches_ratio(creatinine, relative_reference, $stage2_ratio) THEN plain_number($stage2_ratio)
            WHEN reaches_ratio(creatinine, relative_reference, $relative_rise) THEN plain_number($relative_rise)
        END AS ratio_met
    FROM tested
)

SELECT
    series_id,
    occurred_at,
    creatinine,  -- The median of the results sampled at this time.
    absolute_reference,  -- What the absolute rise is measured from.
    relative_reference,  -- What the ratios are measured from.
    stage,  -- 0 to 3.
    CASE
        WHEN stage = 0 AND coalesce(relative_reference, absolute_reference) IS NULL THEN 'no earlier creatinine'
        WHEN stage = 0 THEN 'no creatinine rise'
        ELSE 'creatinine ' || plain_number(creatinine) || ' is at least ' || concat_ws(
            ' and ',
            CASE WHEN creatinine >= $stage3_creatinine THEN plain_number($stage3_creatinine) END,
            CASE
                WHEN ratio_met IS NOT NULL AND is_fixed
                    THEN concat(ratio_met, 'x the baseline of ', plain_number(relative_reference))
                WHEN ratio_met IS NOT NULL
                    THEN concat(
                        ratio_met, 'x ', plain_number(relative_reference), ' within ', $relative_rise_days, ' days'
                    )
                WHEN is_rise
                    THEN concat(
                        plain_number($absolute_rise), ' above ', plain_number(absolute_reference),
                        ' within ', $absolute_rise_hours, ' h'
                    )
            END
        )
    END AS reason  -- The rule that was met, and the values behind it.
FROM staged
