-- Formulas of kidney function and KDIGO staging. Given decimals, every comparison is exact.
-- noqa: disable=CP05

-- CKD-EPI 2021, in mL/min/1.73 m², from creatinine in mg/dL. Its curve bends at the knot. Null unless sex is F or M.
CREATE MACRO ckd_epi_knot(sex) AS CASE sex WHEN 'F' THEN 0.7 WHEN 'M' THEN 0.9 END;

CREATE MACRO ckd_epi_at_knot(age, sex) AS 142 * pow(0.9938, age) * CASE sex WHEN 'F' THEN 1.012 WHEN 'M' THEN 1 END;

CREATE MACRO ckd_epi_exponent(is_above_knot, sex) AS
CASE WHEN is_above_knot THEN -1.2 WHEN sex = 'F' THEN -0.241 ELSE -0.302 END;

CREATE MACRO egfr(creatinine, age, sex) AS
ckd_epi_at_knot(age, sex) * pow(creatinine / ckd_epi_knot(sex), ckd_epi_exponent(creatinine > ckd_epi_knot(sex), sex));

CREATE MACRO creatinine_at_egfr(clearance, age, sex) AS
ckd_epi_knot(sex)
* pow(clearance / ckd_epi_at_knot(age, sex), 1 / ckd_epi_exponent(clearance < ckd_epi_at_knot(age, sex), sex));

-- A mean that stays a decimal. It is rounded down, and so far beyond a result's last digit that
-- `result >= mean * ratio` and `result >= mean + rise` have the answers that they have for the true fraction.
CREATE MACRO reference_mean(total, samples) AS
cast(cast(total * 1000000000000000 AS HUGEINT) // samples AS DECIMAL(38, 0)) * 0.000000000000001;

-- KDIGO's stage 1 or higher. A missing reference meets no test.
CREATE MACRO is_creatinine_rise(creatinine, absolute_reference, relative_reference, absolute_rise, relative_rise) AS
coalesce(creatinine >= absolute_reference + absolute_rise OR creatinine >= relative_reference * relative_rise, FALSE);

-- `is_rise` is the answer of is_creatinine_rise.
CREATE MACRO creatinine_stage(
    creatinine, relative_reference, is_rise, stage2_ratio, stage3_ratio, stage3_creatinine, stage3_needs_rise
) AS CASE
    WHEN creatinine >= relative_reference * stage3_ratio THEN 3
    WHEN creatinine >= stage3_creatinine AND (is_rise OR NOT stage3_needs_rise) THEN 3
    WHEN creatinine >= relative_reference * stage2_ratio THEN 2
    WHEN is_rise THEN 1
    WHEN creatinine IS NOT NULL THEN 0
END;

-- The net urine in mL since a moment, times `earliest.span`: left undivided, it is exact. `total` sums the records
-- from then on, and the earliest of them loses the share that it collected before. Times are in microseconds.
CREATE MACRO scaled_urine_since(moment, total, earliest) AS
cast(total AS DECIMAL(38, 5)) * earliest.span - cast(earliest.volume AS DECIMAL(38, 5)) * (moment - earliest.since);

CREATE MACRO microseconds_in(hour_count) AS cast(hour_count AS BIGINT) * 3600000000;

CREATE MACRO plain_number(amount) AS rtrim(rtrim(cast(cast(amount AS DECIMAL(18, 4)) AS VARCHAR), '0'), '.');

-- mL/kg/h over the hours up to `till`, or null. Rounded down to a millionth, it is below a threshold exactly when the
-- true rate is. The least trace of urine counts as a millionth, so that 0 means none.
CREATE MACRO rate_in_millionths(scaled_urine, scaled_kg_hours) AS CASE
    WHEN scaled_urine = 0 AND scaled_kg_hours > 0 THEN 0
    WHEN scaled_urine > 0 AND scaled_kg_hours > 0
        THEN greatest(1, cast(scaled_urine * 100000000000 AS HUGEINT) // cast(scaled_kg_hours * 100000 AS HUGEINT))
END;

CREATE MACRO urine_rate(hour_count, till, total, earliest, weight, usable_hours) AS CASE
    WHEN usable_hours >= hour_count THEN 0.000001 * cast(rate_in_millionths(
        scaled_urine_since(till - microseconds_in(hour_count), total, earliest),
        cast(weight AS DECIMAL(38, 5)) * hour_count * earliest.span
    ) AS DECIMAL(18, 0))
END;

-- The rate is cut, not rounded, so that it never reads as the threshold itself.
CREATE MACRO oliguria_reason(rate, threshold, hour_count) AS concat(
    'urine ', cast(trunc(rate, 2) AS DECIMAL(9, 2)),
    concat(' mL/kg/h is below ', plain_number(threshold), ' over ', hour_count, ' h')
);
