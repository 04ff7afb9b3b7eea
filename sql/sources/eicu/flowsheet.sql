-- One row per cell of the fluid flowsheet that we have a concept for. The file's totals mix in drains and are repeated
-- on every row, so they are never used.
WITH meanings AS (
    SELECT
        spellings.cellpath,
        arg_min(cells.concept, cells.priority) AS concept
    FROM (SELECT DISTINCT cellpath FROM raw_eicu.intakeoutput) AS spellings
    INNER JOIN eicu.flowsheet_cells AS cells ON regexp_matches(spellings.cellpath, cells.pattern, 'i')
    GROUP BY spellings.cellpath
)

SELECT
    clock.patient_id,
    clock.stay_id,
    meanings.concept,
    minutes_after(clock.entered_at, cells.intakeoutputoffset) AS occurred_at,
    minutes_after(clock.entered_at, cells.intakeoutputentryoffset) AS stored_at,
    -- Some units count voids in the urine cell. Negated, such a count is dropped and counted as implausible.
    CASE
        WHEN meanings.concept = 'urine' AND cells.cellvaluenumeric IN (1, 2, 3) THEN -cells.cellvaluenumeric
        ELSE cells.cellvaluenumeric
    END AS value
FROM raw_eicu.intakeoutput AS cells
INNER JOIN meanings ON cells.cellpath = meanings.cellpath
LEFT JOIN eicu.clock AS clock ON cells.patientunitstayid = clock.stay_id
WHERE meanings.concept <> 'ignored'
