-- noqa: disable=CP05

-- A day's row is positive shortly before onset and negative if there is none. An AKI admission's other days are unused.
CREATE MACRO day_label(onset_hour, hour_number, horizon_days) AS CASE
    WHEN onset_hour IS NULL THEN 0
    WHEN onset_hour > hour_number AND onset_hour <= hour_number + 24 * horizon_days THEN 1
END;
