"""The tables of `evaluation.missing`, for any study. Kept free of imports, so that listing the assets is quick."""

MISSING_TABLES: dict[str, str] = {
    "corrected": "One row per model, split, mu and metric: weighted for missing outcomes, with its 95% interval.",
    "corrected_differences": "One row per model, split, mu and metric: corrected, minus the reference model's.",
    "observation": "One row per split and mu: the weights' balance and spread, and how many rows they cannot reach.",
}
