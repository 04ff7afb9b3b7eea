"""Runs steps as a Dagster run in this process, recorded in the history that the UI shows."""

from collections.abc import Sequence

import dagster as dg

from aki_dag.config import Dataset
from aki_dag.orchestration.assets import build_assets
from aki_dag.orchestration.instance import open_instance
from aki_dag.orchestration.metadata import asset_key
from aki_dag.pipeline.model_step import ModelStep
from aki_dag.pipeline.runner import Pipeline
from aki_dag.pipeline.step import Step


def launch(pipeline: Pipeline, job: str, steps: Sequence[Step], dataset: Dataset) -> list[str]:
    """Returns the message of each failure."""
    selection = [asset_key(step.name) for step in steps]
    definitions = dg.Definitions(build_assets(pipeline.graph), jobs=[dg.define_asset_job(job, selection)])
    run_config = {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "ops": {step.stage: {"config": {"retrain": pipeline.retrain}} for step in steps if isinstance(step, ModelStep)},
    }
    with open_instance(pipeline.config) as instance:
        result = definitions.resolve_job_def(job).execute_in_process(
            run_config,
            instance,
            partition_key=dataset.name,
            raise_on_error=False,
            tags={"started_from": "command line"},
        )
    failures = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            failures.append(str(failure.user_failure_data.description))
        elif failure.error:
            cause = failure.error.cause or failure.error
            if "Interrupt" in str(cause.cls_name):
                raise KeyboardInterrupt
            failures.append(f"{event.step_key} failed: {cause.message.strip()} `aki ui` shows the run's full log.")
    return failures or ([] if result.success else ["The run was interrupted."])
