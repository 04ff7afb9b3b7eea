"""The paper's figures on the full MIMIC-IV 3.1, beside ours."""

from collections.abc import Iterator, Mapping

from aki_dag.report.blocks import Block, Columns, Notice, Prose, Row, Table
from aki_dag.report.cells import UNDEFINED, Cell, number
from aki_dag.report.cohort import attrition, summarise
from aki_dag.report.inputs import DatasetResults
from aki_dag.report.metrics import METRICS
from aki_dag.report.results import Results, records
from aki_dag.report.small_counts import parts

TITLE = (
    "Toward Explainable AI for Acute Kidney Injury Prediction in the ICU: Transparent Development, "
    "Internal Validation, and Robustness Auditing of Machine Learning Models"
)
FULL_MIMIC_ROWS = {"core.stays": 94_458, "core.patients": 364_627}
ATTRITION = {
    "icu_stays": 94_458,
    "first_stay": 65_366,
    "at_landmark": 51_175,
    "no_kidney_failure": 49_198,
    "creatinine_observed": 37_699,
    "no_prior_rise": 31_131,
    "ascertained": 15_231,
}
OUTCOMES = {"positive": 4_421, "no_creatinine": 7_775, "too_early": 8_125}
SPLITS = {"train": (9_138, 2_652), "calibration": (2_284, 663), "validation": (1_523, 442), "test": (2_286, 664)}
SELECTED_MODEL = "hist_boosting"
SELECTED = {
    "auroc": 0.726,
    "average_precision": 0.523,
    "brier": 0.179,
    "calibration_slope": 1.022,
    "sensitivity": 0.7846,
    "specificity": 0.5222,
    "ppv": 0.4020,
    "alerts_per_100": 56.7,
    "false_alerts_per_100": 33.9,
    "true_positives": 521,
    "false_positives": 775,
    "false_negatives": 143,
    "true_negatives": 847,
}
LOGISTIC_AUROC = 0.706


def is_replication(development: DatasetResults) -> bool:
    """Whether the study was developed on the paper's own data."""
    is_real_mimic = not development.simulated and development.source == "MIMIC-IV"
    return is_real_mimic and all(development.rows(table) == rows for table, rows in FULL_MIMIC_ROWS.items())


def comparison(test: Results, outcomes: Mapping[str, tuple[str, Cell]]) -> list[Block]:
    """`outcomes` has the label and the count of each kind of outcome."""
    name = test.dataset.name
    if is_replication(test.dataset):
        verdict = Notice("This is a replication.", f"{name} is the full MIMIC-IV 3.1, which the paper used.", "good")
    else:
        reason = "is simulated" if test.dataset.simulated else "is a different dataset"
        text = f"The paper used the full MIMIC-IV 3.1, and {name} {reason}. The two columns are not expected to agree."
        verdict = Notice("This is not a replication.", text)
    changed = sorted(test.inputs.parameters.model_dump(exclude_defaults=True, exclude={"develop_on"}))
    departures = [Prose(f"Parameters changed from the study’s defaults: {', '.join(changed)}.")] if changed else []

    def table(stem: str, caption: str, figures: Iterator[tuple[str, Cell, Cell]], note: str = "") -> Table:
        rows: list[Row] = [{"Figure": label, "Paper": theirs, "This run": ours} for label, theirs, ours in figures]
        return Table(f"published-{stem}", caption, rows, note)

    note = f"The paper selected `{SELECTED_MODEL}`, and this run `{test.selected}`. The paper did not try `lightgbm`."
    tables = [
        table("cohort", f"The paper’s cohort and that of {name}.", _cohort(test, outcomes)),
        table("performance", "Performance on the test part.", _performance(test), note),
    ]
    return [Prose(f"The study follows the paper “{TITLE}”."), verdict, *departures, Columns(tables)]


def _cohort(test: Results, outcomes: Mapping[str, tuple[str, Cell]]) -> Iterator[tuple[str, Cell, Cell]]:
    for step, remaining in attrition(test):
        yield step.keeps, number(ATTRITION[step.step]) if step.step in ATTRITION else UNDEFINED, remaining
    for kind, published in OUTCOMES.items():
        yield outcomes[kind][0], number(published), outcomes[kind][1]
    table = test.table("table_one")
    splits = records(table[table["variable"] == "label"])
    if not splits:
        return
    sizes, (events, _) = parts([row.n for row in splits]), summarise(splits)
    for row, size, positive in zip(splits, sizes, events, strict=True):
        if row.split in SPLITS:
            yield f"{row.split.capitalize()} part: patients", number(SPLITS[row.split][0]), size
            yield f"{row.split.capitalize()} part: events", number(SPLITS[row.split][1]), positive


def _performance(test: Results) -> Iterator[tuple[str, Cell, Cell]]:
    for name, published in SELECTED.items():
        yield METRICS[name].label, number(published, METRICS[name].digits), test.finding(name)
    yield "AUROC of logistic", number(LOGISTIC_AUROC, 3), test.finding("auroc", "logistic")
