-- One row per encounter: its length, and when it first met each KDIGO stage by creatinine or urine.
-- @key stay_id
-- @hindsight
WITH spans AS (
    SELECT
        members.encounter_id,
        min(members.entered_at) AS entered_at,
        max(members.ends_at) AS ends_at,
        bool_or(stays.exited_at IS NULL) AS is_open
    FROM hourly.members AS members
    INNER JOIN core.stays AS stays ON members.member_id = stays.stay_id
    GROUP BY members.encounter_id
),

staged AS (
    SELECT
        spans.encounter_id,
        hours_between(spans.entered_at, kdigo.occurred_at) AS hour,
        kdigo.creatinine,
        coalesce(kdigo.relative_reference, kdigo.creatinine) AS baseline,
        kdigo.creatinine_stage,
        greatest(kdigo.creatinine_stage, kdigo.urine_stage) AS stage,
        kdigo.on_dialysis
    FROM concepts.kdigo AS kdigo
    INNER JOIN hourly.members AS members ON kdigo.stay_id = members.member_id
    INNER JOIN spans ON members.encounter_id = spans.encounter_id
),

courses AS (
    SELECT
        encounter_id,
        min(hour) FILTER (WHERE hour > 0 AND stage >= 1) AS any_onset_hour,
        min(hour) FILTER (WHERE hour > 0 AND stage >= 2) AS severe_onset_hour,
        max(stage) FILTER (WHERE hour > 0) AS highest_stage,
        bool_or(on_dialysis) FILTER (WHERE hour >= 0) AS dialysed,
        CASE
            WHEN arg_max(on_dialysis, (hour, on_dialysis)) FILTER (WHERE hour <= 0) THEN 0
            ELSE min(hour) FILTER (WHERE hour > 0 AND on_dialysis)
        END AS dialysis_hour,
        count(creatinine) FILTER (WHERE hour >= 0) AS creatinines,
        arg_min(baseline, (hour, baseline)) FILTER (WHERE hour >= 0 AND creatinine IS NOT NULL) AS baseline,
        arg_max(creatinine_stage, (hour, creatinine_stage)) FILTER (
            WHERE hour BETWEEN -48 AND 0 AND creatinine IS NOT NULL
        ) AS stage_at_entry
    FROM staged
    GROUP BY encounter_id
),

with_urine AS (
    SELECT DISTINCT members.encounter_id
    FROM hourly.members AS members
    INNER JOIN concepts.icu_urine AS urine ON members.member_id = urine.stay_id
)

SELECT
    stays.patient_id,
    stays.admission_id,
    stays.stay_id,
    stays.age,
    spans.entered_at,
    spans.is_open,  -- It is still going on.
    hours_between(spans.entered_at, spans.ends_at) AS hours,  -- Its length so far.
    coalesce(courses.creatinines > 0, FALSE) AS has_creatinine,
    with_urine.encounter_id IS NOT NULL AS has_urine,
    courses.baseline,  -- The reference of its first creatinine, or that creatinine itself, mg/dL.
    coalesce(courses.stage_at_entry, 0) AS stage_at_entry,  -- Of the last creatinine in the 48 h up to entry.
    coalesce(courses.dialysed, FALSE) AS dialysed,
    coalesce(courses.highest_stage, 0) AS highest_stage,  -- By creatinine or urine.
    CASE
        WHEN courses.dialysis_hour < courses.any_onset_hour THEN courses.dialysis_hour ELSE courses.any_onset_hour
    END AS any_onset_hour,  -- Hours from entry to stage 1 or more, or to dialysis if that began before it.
    CASE
        WHEN courses.dialysis_hour < courses.severe_onset_hour THEN courses.dialysis_hour ELSE courses.severe_onset_hour
    END AS severe_onset_hour  -- The same for stage 2 or more.
FROM spans
INNER JOIN core.stays AS stays ON spans.encounter_id = stays.stay_id
LEFT JOIN courses ON spans.encounter_id = courses.encounter_id
LEFT JOIN with_urine ON spans.encounter_id = with_urine.encounter_id
