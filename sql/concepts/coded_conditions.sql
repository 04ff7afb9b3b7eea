-- One row per hospitalisation and condition that its ICD codes show.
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
    FROM core.diagnoses
),

meanings AS (
    SELECT DISTINCT
        codes.icd_version,
        codes.icd_code,
        spans.condition
    FROM codes
    INNER JOIN spans ON codes.icd_version = spans.icd_version
    WHERE
        left(codes.icd_code, length(split_part(spans.span, '-', 1)))
        BETWEEN split_part(spans.span, '-', 1) AND split_part(spans.span, '-', -1)
)

SELECT
    diagnoses.patient_id,
    diagnoses.admission_id,
    meanings.condition,  -- As in concepts/condition_codes.csv.
    min(diagnoses.known_at) AS known_at  -- When its first code was known: for billing codes, at discharge.
FROM core.diagnoses AS diagnoses
INNER JOIN meanings ON diagnoses.icd_version = meanings.icd_version AND diagnoses.icd_code = meanings.icd_code
GROUP BY diagnoses.patient_id, diagnoses.admission_id, meanings.condition
