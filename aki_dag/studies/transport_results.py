"""The tables of `evaluation.transport`, for any study. Kept free of imports, so that listing the assets is quick."""

TRANSPORT_TABLES: dict[str, str] = {
    "shift": "One row per held-out split and predictor: standardised difference, PSI and missingness against training.",
    "hospitals": "One row per hospital of an external dataset: the selected model's AUROC and calibration there.",
    "hospital_summary": "One row per external dataset: the random-effects AUROC and its 95% prediction interval.",
    "recalibration": "One row per way of recalibrating the selected model and metric, assessed out of fold.",
}
