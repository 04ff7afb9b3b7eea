"""A job for each study, and one for everything."""

import dagster as dg

from aki_dag.orchestration.metadata import asset_key
from aki_dag.pipeline.graph import Graph
from aki_dag.studies.registry import STUDIES

EVERYTHING = "everything"


def build_jobs(graph: Graph) -> list["dg.JobDefinition"]:
    selections = {EVERYTHING: ("Every table and study.", set(graph))}
    for name, study in STUDIES.items():
        steps = {step.name for source in graph.catalog.sources for step in graph.plan(graph.resolve(name), source)}
        selections[name] = (f"{study.question} From source files to the report.", steps)
    return [
        dg.define_asset_job(name, [asset_key(step) for step in sorted(steps)], description=description)  # type: ignore[misc]
        for name, (description, steps) in selections.items()
    ]
