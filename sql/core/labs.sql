-- One row per plausible laboratory result, in standard units. Simultaneous results and revisions are all kept:
-- which of them count depends on when one asks.
SELECT
    labs.patient_id,
    labs.concept,  -- What was measured; core/ranges.csv gives its unit.
    labs.occurred_at,  -- When it was sampled.
    not_before(labs.stored_at, labs.occurred_at) AS known_at,  -- When it was stored; null means never.
    not_before(
        labs.revised_at, labs.occurred_at
    ) AS superseded_at,  -- When a revision replaced it. @known_at superseded_at
    exact_decimal(labs.value) AS value  -- The result.
FROM source.labs AS labs
INNER JOIN core.ranges AS ranges ON labs.concept = ranges.concept
WHERE labs.value BETWEEN ranges.low AND ranges.high AND labs.occurred_at IS NOT NULL AND labs.patient_id IS NOT NULL
