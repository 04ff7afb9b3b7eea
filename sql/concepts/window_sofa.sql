-- One row per window (see window_values.sql) that has a measurement: SOFA alone, which costs less than all the scores.
-- @template
WITH wanted AS (
    SELECT * FROM concepts.sofa_concepts()
),

extremes AS (
    SELECT * FROM concepts.window_extremes(windows := windows, wanted := wanted)
)

SELECT * FROM concepts.sofa(extremes := extremes)
