-- One row per charted weight or height.
SELECT * FROM mimic.chart(body_sizes := TRUE)
