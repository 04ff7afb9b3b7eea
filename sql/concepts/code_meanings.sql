-- One row per distinct ICD code in `diagnoses` and condition that it shows.
-- @template
WITH spans AS (
    SELECT
        condition,
        icd_version,
        unnest(string_split(prefixes, ' ')) AS span
    FROM concepts.condition_codes
),

codes AS (
    SELECT DISTINCT
        icd_version,
        icd_code
    FROM diagnoses
)

SELECT DISTINCT
    codes.icd_version,
    codes.icd_code,
    spans.condition
FROM codes
INNER JOIN spans ON codes.icd_version = spans.icd_version
WHERE
    left(codes.icd_code, length(split_part(spans.span, '-', 1)))
    BETWEEN split_part(spans.span, '-', 1) AND split_part(spans.span, '-', -1)
