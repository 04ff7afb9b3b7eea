-- One row per window and period of the clock that it touches. `period_hours` affects only speed.
-- @template
SELECT
    *,
    unnest(range(period_of(starts_at, $period_hours), period_of(ends_at, $period_hours) + 1)) AS period
FROM windows
