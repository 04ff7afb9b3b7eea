-- One row per laboratory item id that we read. Ids have moved between MIMIC-IV releases, so the build stops if this
-- download's dictionary gives one of them another meaning.
-- @key itemid
SELECT
    ours.itemid,
    CASE
        WHEN lower(trim(theirs.label)) <> lower(ours.label) OR lower(trim(theirs.fluid)) <> lower(ours.fluid)
            THEN error(concat(
                'hosp/d_labitems calls item ', ours.itemid, ' "', theirs.label, '" (', theirs.fluid,
                '), but it should be "', ours.label, '" (', ours.fluid, '). Use MIMIC-IV 2.2 or 3.1.'
            ))
        ELSE ours.concept
    END AS concept  -- Our name for it.
FROM mimic.lab_items AS ours
LEFT JOIN raw_mimic.d_labitems AS theirs ON ours.itemid = theirs.itemid
