-- One row per window in `parts` (see score_parts.sql): SOFA and its six parts. A missing part is null and scores 0.
-- @template
SELECT
    window_id,
    cast(coalesce(sum(points) FILTER (WHERE score = 'sofa'), 0) AS INTEGER) AS sofa,
    max(points) FILTER (WHERE part = 'sofa_respiration') AS sofa_respiration,
    max(points) FILTER (WHERE part = 'sofa_coagulation') AS sofa_coagulation,
    max(points) FILTER (WHERE part = 'sofa_liver') AS sofa_liver,
    max(points) FILTER (WHERE part = 'sofa_cardiovascular') AS sofa_cardiovascular,
    max(points) FILTER (WHERE part = 'sofa_cns') AS sofa_cns,
    max(points) FILTER (WHERE part = 'sofa_renal') AS sofa_renal,
    6 - count(*) FILTER (WHERE score = 'sofa') AS sofa_missing
FROM parts
GROUP BY window_id
