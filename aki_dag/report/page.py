"""Turns blocks into a report's files: the page, each table as CSV and each figure as SVG."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from aki_dag.report.blocks import Block, Figure, Row, Section, Table
from aki_dag.report.cells import UNDEFINED, Cell
from aki_dag.report.drift import drift_sections
from aki_dag.report.inputs import DatasetResults, ReportInputs
from aki_dag.report.svg import inline_svg, standalone
from aki_dag.spreadsheet import as_text

SIMULATED_DATA = "SIMULATED DATA"
SIMULATED_MODEL = "MODEL TRAINED ON SIMULATED DATA"
_CODE = re.compile(r"`([^`]+)`")


def render_page(
    inputs: ReportInputs, title: str, opening: Sequence[Block], sections: Sequence[Section]
) -> dict[str, str]:
    """The text of every file, by its path relative to the report's folder."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=_prose, kind=lambda block: type(block).__name__)
    files = _Files(inputs)
    datasets = [inputs.development, *inputs.external]
    page = environment.get_template("page.html").render(
        inputs=inputs,
        title=title,
        opening=opening,
        sections=[*drift_sections(inputs), *sections],
        files=files,
        datasets=datasets,
        simulated=[dataset.name for dataset in datasets if dataset.simulated],
    )
    return {"index.html": page, **files.texts}


class _Files:
    """Collects tables and figures as the template comes to them, and numbers them in that order."""

    def __init__(self, inputs: ReportInputs) -> None:
        self.texts: dict[str, str] = {}
        self._simulated_model = inputs.manifest["simulated"]
        self._numbers: Counter[str] = Counter()

    def mark(self, about: Sequence[DatasetResults]) -> str:
        marks = dict.fromkeys([self.simulation(about), *(dataset.caveat for dataset in about)])
        return " · ".join(filter(None, marks))

    def simulation(self, about: Sequence[DatasetResults]) -> str:
        if any(dataset.simulated for dataset in about):
            return SIMULATED_DATA
        return SIMULATED_MODEL if self._simulated_model else ""

    def label(self, kind: str) -> str:
        self._numbers[kind] += 1
        return f"{kind} {self._numbers[kind]}"

    def table(self, table: Table, mark: str) -> str:
        """Returns the CSV's path."""
        return self._add(f"tables/{table.name}.csv", _csv(table.rows, mark))

    def figure(self, figure: Figure, mark: str) -> tuple[str, Markup]:
        """Returns the SVG's path and its element."""
        svg = inline_svg(figure.draw, name=f"f{len(self.texts)}", title=figure.caption.replace("`", ""), mark=mark)
        return self._add(f"figures/{figure.name}.svg", standalone(svg)), Markup(svg)

    def _add(self, path: str, text: str) -> str:
        if path in self.texts:
            raise ValueError(f"two blocks of the report would be written to {path}")
        self.texts[path] = text
        return path


def _prose(text: str) -> Markup:
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text))))


def _csv(rows: Sequence[Row], mark: str) -> str:
    records = [dict(_fields(row)) | ({("Origin", ""): mark} if mark else {}) for row in rows]
    headings = list(dict.fromkeys(heading for heading, _ in records[0]))
    columns = sorted({key for record in records for key in record}, key=lambda key: (headings.index(key[0]), key[1]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(as_text(" ".join(column).strip()) for column in columns)
    writer.writerows([as_text(record.get(column, "")) for column in columns] for record in records)
    return text.getvalue()


def _fields(row: Row) -> Iterator[tuple[tuple[str, str], str]]:
    for heading, cell in row.items():
        if not isinstance(cell, Cell):
            yield (heading, ""), cell
        elif cell.is_blank:
            yield (heading, ""), "" if cell == UNDEFINED else cell.text
        else:
            yield from (((heading, part), _plain(value)) for part, value in cell.fields.items())


def _plain(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return str(int(value)) if value == int(value) else f"{value:.6g}"
