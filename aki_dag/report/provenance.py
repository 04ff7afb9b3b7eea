"""Why the results can be trusted and traced: look-ahead checks, data quality, hashes and versions."""

from collections.abc import Mapping

from aki_dag.report.blocks import Block, Prose, Row, Section, Table
from aki_dag.report.inputs import DatasetResults, ReportInputs
from aki_dag.report.results import records
from aki_dag.report.small_counts import count


def look_ahead(inputs: ReportInputs) -> list[Block]:
    names = ", ".join(dataset.name for dataset in (inputs.development, *inputs.external))
    return [
        Prose(
            f"`{inputs.study}.features` is published only if it passes two checks, so it passed both in every dataset "
            f"of this report ({names})."
        ),
        Prose("Lineage: no predictor’s value is computed from a column marked as hindsight, such as an outcome."),
        Prose(
            "Erasure: for a fixed sample of predictions, everything not yet known at that moment is erased from the "
            "patient’s record and the predictors are built again. They must come out identical."
        ),
        Prose("The checks cover the predictors. They do not cover the cohort rules marked † in the flow diagrams."),
    ]


def data_quality(inputs: ReportInputs) -> list[Block]:
    def findings(dataset: DatasetResults) -> Section:
        tables = []
        for name in inputs.quality_tables:
            rows: list[Row] = [
                {"Concept": row.concept, "Finding": row.finding, "Records": count(row.records)}
                for row in records(dataset.table(name).sort_values(["concept", "finding"]))
            ]
            file = f"{dataset.name}-{name.replace('.', '-')}"
            tables.append(Table(file, f"`{name}` in {dataset.name}.", rows, display="folded"))
        return _about(dataset, tables)

    lead = Prose("What was found in the source records and what was done about it, before any cohort rule.")
    return [lead, *map(findings, (inputs.development, *inputs.external))]


def provenance(inputs: ReportInputs) -> list[Block]:
    manifest = inputs.manifest
    hashes = {"Frozen version": inputs.version_hash, "Protocol": manifest["protocol"]}
    parameters = {name: str(value) for name, value in sorted(dict(inputs.parameters).items())}

    def sources(dataset: DatasetResults) -> Section:
        hashes = {"Outcomes, as audited": dataset.outcomes_hash, **dict(sorted(dataset.file_hashes.items()))}
        caption = f"Hashes of the outcomes and of each file read from {dataset.name}."
        return _about(dataset, [_listing(f"{dataset.name}-hashes", caption, "Item", "Hash", hashes)])

    return [
        Prose(
            f"This is version {manifest['version']}, developed on {inputs.development.name}. Versions scored on this "
            f"test set, this one included: {inputs.versions_tested}. `aki verify` checks the frozen hashes again."
        ),
        _listing("hashes", "Hashes of the model version and of its protocol.", "Item", "Hash", hashes),
        _listing("parameters", "The parameters of the study.", "Parameter", "Value", parameters),
        _listing("libraries", "The libraries that trained it.", "Library", "Version", manifest["libraries"]),
        *map(sources, (inputs.development, *inputs.external)),
    ]


def _about(dataset: DatasetResults, tables: list[Table]) -> Section:
    return Section(f"{dataset.name} ({describe_source(dataset)})", tables, [dataset])


def describe_source(dataset: DatasetResults) -> str:
    return f"simulated, in the {dataset.source} format" if dataset.simulated else f"{dataset.source} format"


def _listing(name: str, caption: str, key: str, value: str, entries: Mapping[str, str]) -> Table:
    return Table(name, caption, [{key: item, value: text} for item, text in entries.items()], display="folded")
