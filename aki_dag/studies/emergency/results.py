"""The tables that the emergency evaluation publishes. It imports only such lists, so listing the assets is quick."""

from aki_dag.studies.missing_results import MISSING_TABLES
from aki_dag.studies.transport_results import TRANSPORT_TABLES

TABLES: dict[str, str] = {
    "audit": "One row per model, split, subset and metric, on observed outcomes. An AUROC has DeLong's interval.",
    "delong_tests": "One row per model and split: its AUROC minus the complete-case model's, by DeLong's paired test.",
    "comparisons": "One row per model, held-out split and other metric: it minus the complete-case model.",
    "curves": "One row per point of each model's ROC and precision-recall curves.",
    "calibration_bins": "One row per model, split and decile of risk: the event rate and its 95% Wilson interval.",
    "decision_curves": "One row per model, split and threshold: net benefit, beside treating all and treating none.",
    "thresholds": "One row per model, split and threshold: sensitivity, specificity, PPV, NPV, F1 and share flagged.",
    "mean_risks": "One row per model and split: mean risk with and without follow-up, and the rates to expect.",
    "shap_ranking": "One row per target and predictor: mean absolute SHAP, rank, and the rank's stability.",
    "sample_size": "One row per target and criterion of Riley's: the visits it requires, and those with follow-up.",
    "table_one": "One row per target and split: the outcome, among visits with follow-up.",
    "by_era": "One row per split and variable: follow-up and predictors, in all visits.",
    "by_site": "One row per site and variable: the same. Sites are numbered by size; empty with only one.",
    "stage_flow": "One row per arrival stage and peak stage, null with no follow-up: the number of ended visits.",
    "outcome_counts": "One row per split and outcome of `any`: the number of visits.",
    **MISSING_TABLES,
    **TRANSPORT_TABLES,
}
