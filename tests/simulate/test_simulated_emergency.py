"""Emergency visits: the model is what it claims, and the files say what it drew."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from aki_dag.simulate.emergency import draw_visits

# The study's rules, applied to the files alone.
STAGED = """
    CREATE OR REPLACE TEMP MACRO stage(value, baseline) AS CASE
        WHEN value < baseline + 0.3 AND value < 1.5 * baseline THEN 0
        WHEN value >= 3 * baseline OR value >= 4 THEN 3 WHEN value >= 2 * baseline THEN 2 ELSE 1 END;
    WITH visits AS (
        SELECT subject_id, stay_id::INT AS visit_id, intime::TIMESTAMP AS arrived, outtime::TIMESTAMP AS departed,
               least(anchor_age::INT + year(arrived) - anchor_year::INT, 90) AS age, p.gender = 'M' AS male
        FROM edstays JOIN patients p USING (subject_id)
    ), results AS (
        SELECT subject_id, charttime::TIMESTAMP AS drawn, storetime::TIMESTAMP AS stored, valuenum::DOUBLE AS value
        FROM labevents WHERE itemid = '50912'
    ), summed AS (
        SELECT visit_id, age, male, departed,
               coalesce(median(value) FILTER (drawn BETWEEN arrived - INTERVAL 180 DAYS AND arrived),
                        if(male, 0.9, 0.7) * (142 * 0.9938 ** age * if(male, 1, 1.012) / 75) ** (1 / 1.2)) AS baseline,
               arg_min(value, drawn) FILTER (drawn BETWEEN arrived AND departed) AS first_value,
               min(stored) FILTER (drawn BETWEEN arrived AND departed) AS known,
               max(value) FILTER (drawn > departed AND drawn <= departed + INTERVAL 72 HOURS) AS peak
        FROM visits JOIN results USING (subject_id) GROUP BY visit_id, age, male, departed
    )
    SELECT visit_id, stage(first_value, baseline) AS arrival,
           peak IS NOT NULL AND stage(peak, baseline) > arrival AS worse, worse AND stage(peak, baseline) >= 2,
           peak IS NOT NULL
    FROM summed WHERE known <= departed AND baseline < 4 AND arrival < 3 ORDER BY visit_id"""


def draw(**options):
    return draw_visits(np.random.default_rng(1), 200_000, **options)


def test_rates_resemble_the_paper():
    visits = draw()
    seen = visits.take(visits.observed)
    assert visits.observed.mean() == pytest.approx(0.345, abs=0.015)
    assert seen.any.mean() == pytest.approx(0.057, abs=0.005)
    assert seen.severe.mean() == pytest.approx(0.016, abs=0.003)
    assert visits.any[~visits.observed].mean() / seen.any.mean() == pytest.approx(0.36, abs=0.05)
    assert roc_auc_score(seen.any, seen.risk_any) == pytest.approx(0.8, abs=0.02)
    assert not (visits.severe & ~visits.any).any()


@pytest.mark.parametrize("options", [{"mu": 0}, {"mu": 1.5}, {"mu": 1, "blind_spot": True}])
def test_the_log_odds_of_follow_up_are_linear_in_predictors_and_outcome(options):
    visits = draw(**options)
    design = np.column_stack([visits.any, np.ones(len(visits.any)), visits.predictors])
    fitted, [residual], *_ = np.linalg.lstsq(design, logit(visits.chance_observed))
    assert fitted[0] == pytest.approx(options["mu"], abs=1e-9)
    assert residual < 1e-12
    assert visits.observed[visits.any].mean() == pytest.approx(visits.chance_observed[visits.any].mean(), abs=0.02)


def test_only_a_blind_spot_leaves_visits_with_almost_no_chance():
    assert draw().chance_observed.min() > 0.005
    assert (draw(blind_spot=True).chance_observed < 0.005).mean() == pytest.approx(1 / 7, abs=0.02)


def test_staging_the_files_gives_the_hidden_outcomes_wherever_follow_up_happened(mimic):
    truth = mimic.rows("""
        SELECT visit_id, arrival_stage, observed AND "any", observed AND severe, observed
        FROM true_visits WHERE eligible ORDER BY visit_id""")
    assert mimic.rows(STAGED) == truth
    assert len(truth) > 1.8 * mimic.arguments["patients"]
    assert sum(severe for *_, severe, _ in truth) > 5


def test_some_patients_come_in_both_eras(mimic):
    kinds = mimic.rows("""
        SELECT DISTINCT min(later), max(later) FROM (
            SELECT subject_id, anchor_year_group[:4]::INT + 1 + intime[:4]::INT - anchor_year::INT >= 2017 AS later
            FROM edstays JOIN patients USING (subject_id)) GROUP BY subject_id""")
    assert set(kinds) == {(False, False), (False, True), (True, True)}
