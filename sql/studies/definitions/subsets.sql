-- One row per prediction: the audit subsets that it belongs to.
-- @key point_id
-- @hindsight
SELECT
    features.point_id,
    NOT admissions.disputed AS agreed,  -- All definitions agree on the admission.
    features.age < $older_from_age AS younger,  -- Age under $older_from_age.
    features.age >= $older_from_age AS older,  -- Age $older_from_age or over.
    coalesce(features.male = 0, FALSE) AS female,  -- Female.
    coalesce(features.male = 1, FALSE) AS male  -- Male.
FROM definitions.features AS features
INNER JOIN definitions.admissions AS admissions ON features.admission_id = admissions.admission_id
