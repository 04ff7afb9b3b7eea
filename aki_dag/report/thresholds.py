"""What alerting at each of a range of thresholds would do."""

from aki_dag.report.blocks import Block, Row, Table
from aki_dag.report.cells import number
from aki_dag.report.metrics import METRICS
from aki_dag.report.results import Results, records

_SHOWN = ("sensitivity", "specificity", "ppv", "npv", "f1", "alerts_per_100")


def by_threshold(results: Results) -> list[Block]:
    """The selected model's table, and every model's as a file."""
    found = records(results.rows("thresholds"))
    figures: list[Row] = [
        {"Threshold": number(row.threshold, 3)}
        | {METRICS[name].label: number(getattr(row, name), METRICS[name].digits) for name in _SHOWN}
        for row in found
    ]
    selected = [cells for row, cells in zip(found, figures, strict=True) if row.model == results.selected]
    everyone: list[Row] = [{"Model": row.model, **cells} for row, cells in zip(found, figures, strict=True)]
    caption = f"`{results.selected}` at other thresholds, in {results.where}."
    note = "An alert fires at or above the threshold. One chosen from this table needs new data to be tested on."
    return [
        Table(results.file("thresholds"), caption, selected, note, display="folded"),
        Table(results.file("thresholds-all"), "Every model at each threshold.", everyone, display="link"),
    ]
