-- One row per output record.
SELECT *
FROM eicu.flowsheet
WHERE concept IN ('urine', 'other_output')
