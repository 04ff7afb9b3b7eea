-- One row per window in `extremes` (see window_extremes.sql): SOFA, SAPS II, LODS and SIRS, with their parts.
-- A part with no measurement is null, scores 0, and is counted as missing.
-- @template
WITH parts AS (
    SELECT window_id, score, part, max(points) AS points
    FROM concepts.score_tests(extremes := extremes)
    GROUP BY window_id, score, part
),

totals AS (
    SELECT
        window_id,
        cast(coalesce(sum(points) FILTER (WHERE score = 'sapsii'), 0) AS INTEGER) AS sapsii,
        15 - count(*) FILTER (WHERE score = 'sapsii') AS sapsii_missing,
        cast(coalesce(sum(points) FILTER (WHERE score = 'lods'), 0) AS INTEGER) AS lods,
        6 - count(*) FILTER (WHERE score = 'lods') AS lods_missing,
        cast(coalesce(sum(points) FILTER (WHERE score = 'sirs'), 0) AS INTEGER) AS sirs,
        4 - count(*) FILTER (WHERE score = 'sirs') AS sirs_missing
    FROM parts
    GROUP BY window_id
),

by_part AS (
    SELECT *
    FROM (SELECT window_id, part, points FROM parts) AS scored
    PIVOT (
        max(points) FOR part IN (
            'sapsii_age', 'sapsii_heart_rate', 'sapsii_pressure', 'sapsii_temperature', 'sapsii_oxygenation',
            'sapsii_urine', 'sapsii_bun', 'sapsii_wbc', 'sapsii_potassium', 'sapsii_sodium', 'sapsii_bicarbonate',
            'sapsii_bilirubin', 'sapsii_gcs', 'sapsii_chronic', 'sapsii_admission', 'lods_neurologic',
            'lods_cardiovascular', 'lods_renal', 'lods_pulmonary', 'lods_hematologic', 'lods_hepatic',
            'sirs_temperature', 'sirs_heart_rate', 'sirs_breathing', 'sirs_wbc'
        )
    )
)

SELECT
    totals.*,
    coalesce(sofa.sofa, 0) AS sofa,
    coalesce(sofa.sofa_missing, 6) AS sofa_missing,
    sofa.* EXCLUDE (window_id, sofa, sofa_missing),
    by_part.* EXCLUDE (window_id)
FROM totals
INNER JOIN by_part ON totals.window_id = by_part.window_id
LEFT JOIN concepts.sofa(extremes := extremes) AS sofa ON totals.window_id = sofa.window_id
