import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from aki_dag.learning.candidates import Candidate, xgboost
from aki_dag.learning.develop import Part, best_setting, fit
from aki_dag.learning.surrogate import linear_surrogate
from aki_dag.stats.delong import auroc_interval
from aki_dag.stats.discrimination import auroc
from aki_dag.stats.thresholds import threshold_for_specificity
from aki_dag.studies.hourly import sampling, train
from aki_dag.studies.hourly.parameters import TrainingParameters

SIGNAL = ["strong", "moderate", "u_shaped"]


def part(rows, seed):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(rows, 12)), columns=[*SIGNAL, *(f"noise_{n}" for n in range(8)), "rare"])
    risk = expit(1.5 * features["strong"] + 0.7 * features["moderate"] + 0.6 * features["u_shaped"] ** 2 - 1)
    features.loc[rng.random(rows) < 0.96, "rare"] = np.nan
    return Part(features, (rng.random(rows) < risk).to_numpy(float))


def test_boruta_keeps_planted_signal_and_drops_planted_noise():
    selection = train.select_features(part(3000, 0), TrainingParameters(trees=30)).set_index("predictor")
    assert list(selection.index[selection["selected"]]) == SIGNAL
    assert selection.loc["rare", "decision"] == "too rare"


def test_with_labels_shuffled_the_auroc_is_a_half_within_its_interval():
    shuffled = [
        Part(one.features, np.random.default_rng(3).permutation(one.label)) for one in (part(1500, 1), part(1500, 2))
    ]
    selection = train.select_features(shuffled[0], TrainingParameters(trees=15, boruta_rounds=15))
    chosen = tuple(selection["predictor"][selection["selected"]])
    model = fit(Candidate("shuffled", xgboost(50, 0.1, 3), chosen), shuffled[0], 0)
    _, lower, upper = auroc_interval(shuffled[1].label, model.predict(shuffled[1].features))
    assert lower < 0.5 < upper


def test_the_grid_search_prefers_the_model_that_can_see_the_signal():
    options = {names: Candidate("grid", xgboost(10, 0.3, 2), names) for names in [("noise_0",), ("strong",)]}
    assert best_setting(options, part(600, 4), folds=5, seed=0)[0] == ("strong",)


def test_the_bedside_weights_give_the_surrogates_score_on_a_scale_of_100():
    rows = part(1500, 5)
    model = fit(Candidate("full", xgboost(30, 0.1, 3), tuple(rows.features)), rows, 0)
    surrogate, weights = linear_surrogate("bedside", model, rows.features, size=2)
    assert surrogate.predictors[0] == "strong"
    by_hand = weights["weight"][0] + rows.features[list(surrogate.predictors)] @ weights["weight"][1:].to_numpy()
    full = logit(model.predict(rows.features))
    assert by_hand.to_numpy() == pytest.approx(
        100 * (logit(surrogate.predict(rows.features)) - full.min()) / np.ptp(full)
    )


def test_the_threshold_is_the_lowest_with_the_specificity():
    outcome, risk = [0] * 10 + [1], np.array([*np.arange(10) / 10, 0.85])
    assert (risk >= threshold_for_specificity(outcome, risk, 0.9)).tolist() == [False] * 9 + [True, True]


def test_time_since_entry_alone_cannot_tell_cases_from_controls():
    rng = np.random.default_rng(6)
    is_case = rng.random(8000) < 0.55
    onset = np.where(is_case, rng.lognormal(3.3, 0.9, 8000), np.nan)
    onsets = pd.DataFrame(
        {
            "stay_id": np.arange(8000),
            "onset_hour": onset,
            # Controls leave sooner, which is what makes redrawing until it fits so misleading.
            "hours": np.where(is_case, onset + 24, 24 + rng.lognormal(2.8, 1.0, 8000)),
            "ready_hour": np.where(rng.random(8000) < np.where(is_case, 0.07, 0.44), np.nan, rng.integers(6, 16, 8000)),
        }
    ).assign(target="any", split="train", lead_hours=6, early_hours=7, hour_zero=0)
    judged = sampling.judged(onsets.assign(pseudo_onset_hour=sampling.draw(onsets, seed=1)))
    kept = judged[judged["excluded_by"].isna()]
    assert auroc(kept["label"], kept["event_hour"].rank(pct=True)) == pytest.approx(0.5, abs=0.012)
    assert (kept["event_hour"] <= kept["hours"]).all() and (kept["point_id"] >= kept["ready_hour"]).all()
    assert (kept["label"] == 0).sum() > 500 and (judged["excluded_by"] == "pseudo_onset").any()
