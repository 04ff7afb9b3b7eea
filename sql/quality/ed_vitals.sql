-- One row per concept of core.ed_vitals and finding: how many rows were kept, and why the others were dropped.
-- @summary
SELECT
    concept,
    finding,  -- What was found, and what was done about it.
    records  -- How many source rows.
FROM quality.findings(measurements := source.ed_vitals, if_not_stored := 'kept: no entry time')
