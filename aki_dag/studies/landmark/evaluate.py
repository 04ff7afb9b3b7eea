"""The landmark study's evaluation and audit, from frozen predictions and the study's tables alone."""

import pandas as pd

from aki_dag.evaluation import curves, describe, sizes
from aki_dag.evaluation.audit import audit_table, comparison_table, resample
from aki_dag.evaluation.evidence import Evidence
from aki_dag.evaluation.importance import shap_ranking_table
from aki_dag.evaluation.missing import missing_tables
from aki_dag.evaluation.sample import labelled_samples, selected_model, with_subsets
from aki_dag.evaluation.transport import transport_tables
from aki_dag.studies.landmark.parameters import LandmarkParameters

HELD_OUT = ("test", "external", "new")
FOLLOW_UP_AMOUNTS = ["follow_up_hours", "window_creatinine_count", "hours_from_last_creatinine", "hours_to_first_rise"]
FOLLOW_UP_FLAGS = [
    "ended_by_horizon",
    "ended_by_icu_exit",
    "ended_by_discharge",
    "ended_by_death",
    "rise_before_icu",
    "dialysis_in_window",
    "late_result",
]
BINARY = {"label", "male", "vancomycin_order", *FOLLOW_UP_FLAGS}


def evaluate(evidence: Evidence, parameters: LandmarkParameters) -> dict[str, pd.DataFrame]:
    """The tables of `results.TABLES`, for one dataset."""
    predictions, outcomes, subsets = evidence.predictions, evidence.table("outcomes"), evidence.table("subsets")
    predictors = describe.predictors_of(evidence.table("features"))
    labelled = predictions.drop_duplicates("point_id").dropna(subset="label").set_index("point_id")

    held_out = labelled_samples(predictions, HELD_OUT)
    validation = labelled_samples(predictions, ("validation",))
    results = resample(
        [*validation, *(part for sample in held_out for part in with_subsets(sample, subsets))],
        resamples=parameters.resamples,
        seed=parameters.seed,
        minimum_events=parameters.minimum_events,
    )
    pairs = [(selected_model(predictions), "logistic"), ("forest_no_vancomycin", "forest")]
    return {
        "audit": audit_table(results),
        "comparisons": comparison_table(results[len(validation) :], pairs),
        "curves": curves.curve_table(held_out),
        "calibration_bins": curves.calibration_bin_table(held_out),
        "calibration_curve": curves.calibration_curve_table(held_out),
        "risk_histogram": curves.risk_histogram_table(held_out),
        "decision_curves": curves.decision_curve_table(held_out, parameters.decision_from, parameters.decision_to),
        "shap_ranking": shap_ranking_table(
            evidence.table("shap"), resamples=parameters.resamples, seed=parameters.seed
        ),
        "table_one": describe.split_table(labelled, predictors, BINARY),
        "ascertainment": _ascertainment(outcomes, predictors),
        "outcome_counts": sizes.count_table(outcomes, ["outcome", "indeterminate_kind"]),
        "split_summary": sizes.split_summary_table(predictions),
        "sample_size": sizes.sample_size_table(labelled["label"][labelled["split"] == "train"], predictors.shape[1]),
        **_corrected(predictions, outcomes, predictors, parameters),
        **transport_tables(evidence, parameters),
    }


def _corrected(
    predictions: pd.DataFrame, outcomes: pd.DataFrame, predictors: pd.DataFrame, parameters: LandmarkParameters
) -> dict[str, pd.DataFrame]:
    """Everyone whose follow-up has ended shapes the weights. The test part or external dataset is scored."""
    split = "external" if (predictions["split"] == "external").any() else "test"
    ended = outcomes[outcomes["outcome"] != "pending"].set_index("point_id").sort_index()
    scored = predictions[predictions["split"] == split]
    return missing_tables(
        predictors.reindex(ended.index),
        ended["outcome"].map({"positive": 1.0, "negative": 0.0}),
        ended["patient_id"],
        {
            str(model): rows.set_index("point_id")["risk"].reindex(ended.index)
            for model, rows in scored.groupby("model", sort=False)
        },
        ended.index.isin(scored["point_id"]),
        split=split,
        reference="logistic",
        parameters=parameters,
        resamples=parameters.resamples,
        seed=parameters.seed,
    )


def _ascertainment(outcomes: pd.DataFrame, predictors: pd.DataFrame) -> pd.DataFrame:
    """Patients whose outcome is still pending are in neither group."""
    follow_up = outcomes.set_index("point_id")
    patients = predictors.reindex(follow_up.index).join(follow_up[FOLLOW_UP_AMOUNTS + FOLLOW_UP_FLAGS])
    groups = {
        "included": patients[follow_up["outcome"].isin(["positive", "negative"])],
        "indeterminate": patients[follow_up["outcome"] == "indeterminate"],
    }
    table = describe.balance_table(groups, BINARY)
    roles = {name: "predictor" if name in predictors else "follow_up" for name in patients.columns}
    table.insert(2, "role", table["variable"].map(roles).astype("str"))
    return table
