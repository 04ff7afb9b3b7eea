"""All that a hospital recorded about a block of patients, in no particular format."""

from dataclasses import dataclass

from numpy.random import Generator

from aki_dag.simulate import bedside, care
from aki_dag.simulate.cohort import Cohort
from aki_dag.simulate.columns import Episodes, Events
from aki_dag.simulate.labs import Labs, record_labs


@dataclass(frozen=True)
class Records:
    labs: Labs
    charts: dict[str, Events]
    outputs: dict[str, Events]
    procedures: dict[str, Episodes]
    infusions: dict[str, Episodes]
    orders: dict[str, Episodes]
    cultures: dict[str, Events]
    diagnoses: dict[str, Events]


def keep_records(rng: Generator, cohort: Cohort) -> Records:
    # A stream each, so that changing one kind of record leaves the others as they were.
    streams = iter(rng.spawn(8))
    return Records(
        labs=record_labs(next(streams), cohort),
        charts=bedside.chart_bedside(next(streams), cohort),
        outputs=bedside.chart_output(next(streams), cohort),
        procedures=care.record_procedures(next(streams), cohort),
        infusions=care.record_infusions(next(streams), cohort),
        orders=care.record_orders(next(streams), cohort),
        cultures=care.record_cultures(next(streams), cohort),
        diagnoses=care.record_diagnoses(next(streams), cohort),
    )
