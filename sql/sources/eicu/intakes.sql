-- One row per intake record.
SELECT *
FROM eicu.flowsheet
WHERE concept = 'intake'
