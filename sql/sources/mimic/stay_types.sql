-- One row per ICU stay. It is surgical if the admission's first service is, and scheduled if the admission was planned.
WITH first_services AS (
    SELECT
        hadm_id,
        arg_min(curr_service, (transfertime, curr_service)) AS service,
        min(transfertime) AS assigned_at
    FROM raw_mimic.services
    GROUP BY hadm_id
)

SELECT
    stays.subject_id AS patient_id,
    stays.stay_id,
    CASE
        WHEN NOT coalesce(first_services.service LIKE '%SURG%', FALSE) THEN 'medical'
        WHEN admissions.admission_type = 'ELECTIVE' THEN 'scheduled_surgery'
        WHEN admissions.admission_type = 'SURGICAL SAME DAY ADMISSION' THEN $same_day_surgery || '_surgery'
        ELSE 'unscheduled_surgery'
    END AS admission_type,
    TRUE AS has_culture_feed,
    greatest(stays.intime, first_services.assigned_at) AS known_at
FROM raw_mimic.icustays AS stays
LEFT JOIN raw_mimic.admissions AS admissions ON stays.hadm_id = admissions.hadm_id
LEFT JOIN first_services ON stays.hadm_id = first_services.hadm_id
