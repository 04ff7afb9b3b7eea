-- One row per prediction: the audit subsets that it belongs to.
-- @key point_id
SELECT
    point_id,
    age < $older_from_age AS younger,  -- Age under $older_from_age.
    age >= $older_from_age AS older,  -- Age $older_from_age or over.
    coalesce(male = 0, FALSE) AS female,  -- Female.
    coalesce(male = 1, FALSE) AS male,  -- Male.
    ventilated = 1 AS ventilated,  -- Invasively ventilated.
    ventilated = 0 AS not_ventilated  -- Not invasively ventilated.
FROM hourly.features
