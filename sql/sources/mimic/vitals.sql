-- One row per charted vital sign.
SELECT * FROM mimic.chart(body_sizes := FALSE)
