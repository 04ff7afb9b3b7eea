"""The report's comparison of no AKI, ambiguous AKI and refined AKI."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from aki_dag.report import cohort
from aki_dag.report.blocks import Block, Columns, Figure, Prose, Row, Table
from aki_dag.report.cells import UNDEFINED, Cell, estimate, number, p_value
from aki_dag.report.group_figures import bands
from aki_dag.report.results import Results, records
from aki_dag.report.small_counts import FEWEST_SHOWN, HIDDEN, count, hidden_parts, is_small
from aki_dag.report.svg import BLUE, GREY, VERMILION
from aki_dag.studies.definitions.groups import AS_PUBLISHED
from aki_dag.studies.definitions.hidden_groups import hidden_groups
from aki_dag.studies.definitions.prognosis import TIME_VARYING
from aki_dag.studies.definitions.report_prognosis import BOTH_ADJUSTED, has_enough_outcomes, ratio_cell, too_few

LABELS = {"none": "No AKI", "ambiguous": "Ambiguous", "refined": "Refined"}
_COLOURS = dict(zip(LABELS.values(), (GREY, BLUE, VERMILION), strict=True))


def groups(results: Results) -> list[Block]:
    labels = results.labels("admissions") | {"adverse": "Death in hospital or start of dialysis"}
    described = cohort.table_one(results, labels, source="group_table_one", by="group", whom="closed admissions")
    outcome = [_hazard_ratios(results), _log_rank(results)] if has_enough_outcomes(results) else [too_few(results)]
    drawn = [*_survival(results), *_course(results)]
    return [*described, *outcome, *([Columns(drawn)] if drawn else []), _recovery(results)]


def rate_cells(rows: Sequence[Any], *, hide_sizes: bool = False, hide_rates: bool = False) -> list[tuple[Cell, Cell]]:
    """The size and the rate in percent of some groups, whose totals may be shown elsewhere.

    A rate is hidden with its size, which its interval would give back.
    """
    rare = hidden_parts([row.events for row in rows], [row.n - row.events for row in rows])
    tiny = [hide_sizes or is_tiny for is_tiny in hidden_parts([row.n for row in rows])]
    return [
        (
            count(row.n, hidden=is_tiny),
            HIDDEN
            if hide_rates or is_rare or is_tiny
            else estimate(100 * row.rate, 100 * row.lower, 100 * row.upper, 1),
        )
        for row, is_rare, is_tiny in zip(rows, rare, tiny, strict=True)
    ]


def _hazard_ratios(results: Results) -> Table:
    found = {(row.model, row.aki, row.against): row for row in records(results.table("group_hazard_ratios"))}
    tiny = hidden_groups(results).tiny
    rows: list[Row] = [
        {
            "Comparison": f"{LABELS[aki]} against {LABELS[against].replace('No', 'no').replace('Amb', 'amb')}",
        }
        | _unless(
            not tiny.isdisjoint((aki, against)),
            {
                "Time-varying": ratio_cell(row),
                "Schoenfeld P": p_value(row.schoenfeld_p),
                "As published": ratio_cell(found[AS_PUBLISHED, aki, against]),
                "Its Schoenfeld P": p_value(found[AS_PUBLISHED, aki, against].schoenfeld_p),
            },
        )
        for (model, aki, against), row in found.items()
        if model == TIME_VARYING
    ]
    note = (
        f"{BOTH_ADJUSTED} In the time-varying model an admission "
        "is ambiguous from its `kdigo` onset until it meets `refined`, if it ever does. The Schoenfeld check is made "
        "against no AKI. A group without an adverse outcome has no ratio."
    )
    caption = f"Hazard ratios of the adverse outcome between the groups, in {results.dataset.name}."
    return Table(results.dataset_file("group-hazard-ratios"), caption, rows, note)


def _unless(is_hidden: bool, cells: Mapping[str, Cell]) -> dict[str, Cell]:
    return dict.fromkeys(cells, HIDDEN) if is_hidden else dict(cells)


def _log_rank(results: Results) -> Table:
    tiny = hidden_groups(results).tiny
    rows: list[Row] = [
        {
            "Groups": ", ".join(LABELS[group] for group in row.groups.split(", ")),
        }
        | _unless(
            not tiny.isdisjoint(row.groups.split(", ")),
            {
                "Chi-square": number(row.statistic, 1),
                "Degrees of freedom": number(row.degrees) if row.degrees else UNDEFINED,
                "P": p_value(row.p_value),
            },
        )
        for row in records(results.table("log_rank"))
    ]
    caption = f"Log-rank tests in {results.dataset.name}."
    return Table(results.dataset_file("log-rank"), caption, rows, "Groups are fixed from admission, as published.")


def _survival(results: Results) -> list[Block]:
    curves = results.table("survival_curves").rename(columns={"group": "aki", "time": "day", "survival": "estimate"})
    hidden = hidden_groups(results).outcomes
    lines = _lines(curves[(curves["at_risk"] >= FEWEST_SHOWN) & ~curves["aki"].isin(hidden)])
    if not (lines and has_enough_outcomes(results)):
        return []
    caption = (
        f"Kaplan-Meier curves in {results.dataset.name}, day by day with 95% intervals, while at least {FEWEST_SHOWN} "
        "admissions are at risk. The groups with AKI had to survive until its onset, which flatters their first days."
    )
    if hidden:
        caption += " A group whose outcomes are hidden has no curve, as its steps could be counted."
    draw = partial(bands, lines, _COLOURS, "Days since admission", "Alive without dialysis", steps=True)
    return [Figure(results.dataset_file("survival"), caption, draw)]


def _course(results: Results) -> list[Block]:
    course = results.table("creatinine_course")
    lines = _lines(
        course.assign(estimate=course["median"], lower=course["q1"], upper=course["q3"])[course["n"] >= FEWEST_SHOWN]
    )
    caption = (
        f"Creatinine around onset in {results.dataset.name}: median and quartiles, on days when at least "
        f"{FEWEST_SHOWN} admissions were tested."
    )
    draw = partial(bands, lines, _COLOURS, "Days from onset", "Creatinine, mg/dL", marked=0)
    return [Figure(results.dataset_file("creatinine-course"), caption, draw)] if lines else []


def _lines(table: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
    lines = {label: table[table["aki"] == group].sort_values("day") for group, label in LABELS.items()}
    return {label: rows for label, rows in lines.items() if len(rows) > 1}


def _recovery(results: Results) -> Block:
    found, days = records(results.table("recovery")), results.inputs.parameters.recovery_days
    if not any(row.n for row in found):
        return Prose(f"No admission in {results.dataset.name} has a creatinine after onset.")
    rows: list[Row] = []
    hidden = hidden_groups(results)
    for row in found:
        # With the group's size, either count would give the other.
        is_hidden = is_small(row.n, row.unmeasured) or row.aki in hidden.sizes
        ((tested, recovered),) = rate_cells([row], hide_sizes=is_hidden)
        untested = count(row.unmeasured, hidden=is_hidden)
        rows.append({"AKI": LABELS[row.aki], "Not tested again": untested, "Tested": tested, "Recovered, %": recovered})
    note = (
        f"Recovered: the last creatinine within {days} days after onset is below 1.5 times baseline. A rise that "
        "never reached that ratio counts as recovered. A dip is never the baseline. Intervals are "
        "Wilson’s."
    )
    return Table(results.dataset_file("recovery"), f"Recovery in {results.dataset.name}.", rows, note)
