"""Two groups of patients compared, variable by variable."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from aki_dag.report import figures
from aki_dag.report.blocks import Block, Columns, Figure, Prose, Row, Table
from aki_dag.report.cells import Cell, number
from aki_dag.report.cohort import SUMMARY_NOTE, summarise
from aki_dag.report.results import Results, records
from aki_dag.report.small_counts import FEWEST_SHOWN, HIDDEN, SMALL

_NEGLIGIBLE = 0.1
_MOST_DRAWN = 15


def balance(
    results: Results, name: str, groups: tuple[str, str], roles: Mapping[str, str], labels: Mapping[str, str]
) -> list[Block]:
    """The study's balance table of this name, with a plot for each of `roles`, whose values say what they are."""
    table, (first, second), where = results.table(name), groups, results.dataset.name
    if table.empty or min(table[f"{group}_n"].iloc[0] for group in groups) < FEWEST_SHOWN:
        return [Prose(f"{where} has fewer than {FEWEST_SHOWN} {first} or {second} patients, so they are not compared.")]
    sides = {group.capitalize(): records(_side(table, group)) for group in groups}
    sizes = " and ".join(f"{side[0].n:,} {group.lower()}" for group, side in sides.items())
    rows: list[Row] = []
    differences: dict[str, dict[str, Cell]] = {role: {} for role in roles}
    for position, variable in enumerate(records(table)):
        cells: dict[str, Cell] = {}
        for group, side in sides.items():
            [cells[group]], [cells[f"{group}, missing"]] = summarise([side[position]])
        # With one group's share, the difference would give the other's.
        is_hidden = any(cells[group] in (SMALL, HIDDEN) for group in sides)
        label = labels.get(variable.variable, variable.variable)
        differences[variable.role][label] = HIDDEN if is_hidden else number(variable.smd, 2, signed=True)
        rows.append({"Variable": label, **cells, "SMD": differences[variable.role][label]})
    note = f"SMD: standardised mean difference, {first} minus {second}, over the pooled SD. {SUMMARY_NOTE}"
    axis = f"SMD, {first} − {second}"
    return [
        Columns([_plot(results, f"{name}-{role}", roles[role], axis, differences[role]) for role in roles]),
        Table(results.dataset_file(name), f"The {sizes} patients of {where}.", rows, note, display="folded"),
    ]


def _side(table: pd.DataFrame, group: str) -> pd.DataFrame:
    return table.rename(columns=lambda column: column.removeprefix(f"{group}_"))


def _plot(results: Results, stem: str, subject: str, axis: str, differences: Mapping[str, Cell]) -> Block:
    known = {label: cell.fields[""] for label, cell in differences.items() if not cell.is_blank}
    if not known:
        return Prose(f"No standardised difference can be shown for the {subject}.")
    drawn = dict(sorted(known.items(), key=lambda item: -abs(item[1]))[:_MOST_DRAWN])
    caption = (
        f"Standardised differences in the {subject}, in {results.dataset.name}, largest first. "
        f"The band is ±{_NEGLIGIBLE}, and {sum(abs(value) > _NEGLIGIBLE for value in known.values())} lie outside it."
    )
    if len(drawn) < len(differences):
        caption += f" Of {len(differences)}, {len(drawn)} are drawn; the rest are smaller, undefined or hidden."
    return Figure(results.dataset_file(stem), caption, partial(figures.differences, drawn, axis, _NEGLIGIBLE))
