-- One row per concept of core.labs and finding: how many rows were kept, and why the others were dropped.
-- @summary
SELECT
    concept,
    finding,  -- What was found, and what was done about it.
    records  -- How many source rows.
FROM quality.findings(measurements := source.labs, if_not_stored := 'kept: never stored, so never a predictor')
