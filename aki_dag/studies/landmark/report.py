"""The landmark study's report."""

from aki_dag.report import cohort, performance, provenance, summary
from aki_dag.report.audit import subset_audit
from aki_dag.report.balance import balance
from aki_dag.report.blocks import Block, Prose, Row, Section, Table
from aki_dag.report.cells import Cell, decimal
from aki_dag.report.explanation import shap
from aki_dag.report.inputs import ReportInputs
from aki_dag.report.missing import missing_outcomes
from aki_dag.report.page import render_page
from aki_dag.report.results import Results, records
from aki_dag.report.small_counts import FEWEST_SHOWN, is_small, parts
from aki_dag.report.transport import is_spent, recalibration_notice, transport_sections
from aki_dag.studies.landmark import published

KNOWN = {"positive": "Positive: creatinine rose", "negative": "Negative: no rise, and tested near the end"}
UNKNOWN = {
    "no_creatinine": "Indeterminate: no creatinine in follow-up",
    "too_early": "Indeterminate: last creatinine too early",
    "pending": "Pending: still in the ICU",
}


def render(inputs: ReportInputs) -> dict[str, str]:
    test, new = (Results(inputs, inputs.development, split) for split in ("test", "new"))
    external = [Results(inputs, dataset, "external") for dataset in inputs.external]
    external = [results for results in external if not is_spent(results)]
    arrivals = [new] if len(new.rows("split_summary")) else []
    opening = [
        summary.sample_size_verdict(test),
        *summary.cautions(inputs),
        *recalibration_notice(inputs),
        Prose(f"{inputs.question} {_design(inputs)}"),
        *summary.headline(test),
    ]
    sections = [
        Section("Cohort", _cohort(test)),
        Section("Development", _development(test)),
        *_evaluation(test),
        *_interpretation(test),
        Section("Beside the paper", published.comparison(test, _outcomes(test))),
        Section("Beyond the test part", _overview(test, [*arrivals, *external]), [test.dataset, *inputs.external]),
        *(
            Section("Patients who arrived after training", [*summary.headline(new), *_evaluation(new)])
            for new in arrivals
        ),
        *map(_external, external),
        Section("Look-ahead checks", provenance.look_ahead(inputs)),
        Section("Data quality", provenance.data_quality(inputs)),
        Section("Provenance", provenance.provenance(inputs)),
        Section("Reading this report", summary.reading_notes(inputs)),
    ]
    title = f"A new creatinine rise after {inputs.parameters.landmark_hours} hours in the ICU"
    return render_page(inputs, title, opening, sections)


def _design(inputs: ReportInputs) -> str:
    given, development = inputs.parameters, inputs.development
    return (
        f"The prediction is made {given.landmark_hours} hours after ICU entry, for the next {given.horizon_hours} "
        f"hours or until the stay ends. Creatinine must rise by {given.absolute_rise} mg/dL within "
        f"{given.absolute_rise_hours} hours, or to {given.relative_rise} times its lowest value of the past "
        f"{given.relative_rise_days} days. Of {len(inputs.manifest['models'])} candidates developed on "
        f"{development.name} ({provenance.describe_source(development)}), `{inputs.manifest['selected']}` was selected."
    )


def _cohort(results: Results) -> list[Block]:
    rows: list[Row] = [{"Outcome": label, "Patients": patients} for label, patients in _outcomes(results).values()]
    outcomes = Table(
        results.dataset_file("outcomes"), f"Outcomes in {results.dataset.name}.", rows, display="unnumbered"
    )
    labels = {"label": "Creatinine rise (the outcome)"} | results.labels("features")
    return [cohort.flow(results, outcomes), *cohort.table_one(results, labels, folded=results.split == "external")]


def _outcomes(results: Results) -> dict[str, tuple[str, Cell]]:
    table = results.table("outcome_counts")
    counts = dict(zip(table["indeterminate_kind"].fillna(table["outcome"]), table["n"], strict=True))
    known, unknown = ([counts.get(kind, 0) for kind in kinds] for kinds in (KNOWN, UNKNOWN))
    # The flow diagram gives the total of each group, or only that of both if the first is small.
    cells = parts(known + unknown) if is_small(sum(known)) else parts(known) + parts(unknown)
    return {kind: (label, cell) for (kind, label), cell in zip((KNOWN | UNKNOWN).items(), cells, strict=True)}


def _development(test: Results) -> list[Block]:
    given = test.inputs.parameters
    sizes = {name: part["n"] for name, part in test.inputs.manifest["parts"].items()}
    share = {name: size / sum(sizes.values()) for name, size in sizes.items()}
    method = (
        f"Patients were split at random within each outcome. The training part ({share['train']:.0%}) fitted the "
        f"models and the calibration part ({share['calibration']:.0%}) their calibration maps. The validation "
        f"part ({share['validation']:.0%}) set each threshold, as the highest that reaches "
        f"{given.target_sensitivity:.0%} sensitivity, and selected the model with the best average precision. All of "
        "that was frozen before the rest, the test part, was scored."
    )
    return [
        Prose(method),
        *performance.candidates(test, merit="average_precision"),
        *performance.flagged_maps(test),
        summary.sample_size_table(test),
    ]


def _evaluation(results: Results) -> list[Section]:
    if not results.labelled:
        return []
    compared = [*performance.discrimination(results), *performance.alerts(results)]
    return [
        Section("Performance", [*compared, *performance.paired_differences(results)]),
        Section("Calibration and net benefit", performance.calibration(results)),
        Section("Audit by subset", subset_audit(results)),
    ]


def _interpretation(results: Results) -> list[Section]:
    lead = (
        "An outcome is known only if creatinine was measured, and testing is not random. The more the indeterminate "
        "patients differ from those included, the less the results say about everyone who would get a prediction."
    )
    scored = {row.split: row for row in records(results.table("split_summary")) if row.selected}
    if all(split in scored and scored[split].n >= FEWEST_SHOWN for split in ("indeterminate", "test")):
        lead += (
            f" The mean predicted risk is {decimal(scored['indeterminate'].mean_risk)} among the indeterminate "
            f"patients, against {decimal(scored['test'].mean_risk)} in the test part."
        )
    roles = {"predictor": "predictors", "follow_up": "descriptors of follow-up"}
    labels = results.labels("outcomes", "features")
    compared = balance(results, "ascertainment", ("included", "indeterminate"), roles, labels)
    target = (
        "The target here is a rise before the patient’s follow-up ends, had creatinine been measured. Any sampled rise "
        "counts as observed, while a negative outcome needs a late test, so expect mu to be above 0."
    )
    corrected = missing_outcomes(results, results.inputs.parameters.least_chance)
    return [
        Section("Whose outcome was seen", [Prose(lead), *compared]),
        Section("Performance in everyone eligible", [Prose(target), *corrected]),
        Section("What drives the model", shap(results)),
    ]


def _overview(test: Results, others: list[Results]) -> list[Block]:
    if not others:
        return [Prose("There is no external validation. Add another dataset with `aki add` and run the study again.")]
    lead = "The frozen models, calibration maps and thresholds were applied unchanged. Each dataset’s results follow."
    return [Prose(lead), performance.across_datasets([test, *others])]


def _external(results: Results) -> Section:
    sections = [
        Section("Cohort", _cohort(results)),
        *_evaluation(results),
        *transport_sections(results),
        *_interpretation(results),
    ]
    title = f"External validation on {results.dataset.name}"
    return Section(title, [*summary.headline(results), *sections], [results.dataset])
