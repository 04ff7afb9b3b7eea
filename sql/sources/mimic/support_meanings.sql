-- One row per item and charted value that shows an organ support. Patterns are matched once per spelling.
WITH spellings AS (
    SELECT DISTINCT
        itemid,
        coalesce(value, '') AS spelling
    FROM raw_mimic.chartevents
    WHERE itemid IN (SELECT items.itemid FROM mimic.support_items AS items)
)

SELECT
    spellings.itemid,
    spellings.spelling,
    items.treatment,
    items.kind
FROM spellings
INNER JOIN mimic.support_items AS items ON spellings.itemid = items.itemid
WHERE
    coalesce(regexp_matches(spellings.spelling, items.if_value, 'i'), TRUE)
    AND NOT coalesce(regexp_matches(spellings.spelling, items.unless_value, 'i'), FALSE)
