-- One row per hospitalisation.
-- @key admission_id
SELECT
    patient_id,
    admission_id,  -- The source's own id of the hospitalisation.
    hospital_id,  -- The hospital, where the source has several.
    follows_deaths,  -- Whether the source records deaths after discharge.
    age,  -- Years, at admission.
    admitted_at,  -- Hospital admission.
    admitted_at AS known_at,  -- When the row could first be seen.
    not_before(discharged_at, admitted_at) AS discharged_at,  -- Hospital discharge. @hindsight @known_at discharged_at
    not_before(died_at, admitted_at) AS died_at  -- Death in this hospitalisation. @hindsight @known_at died_at
FROM source.admissions
