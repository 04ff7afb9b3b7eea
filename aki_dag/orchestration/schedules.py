"""The nightly refresh."""

import dagster as dg

from aki_dag.errors import AkiError
from aki_dag.orchestration.instance import sync_partitions
from aki_dag.orchestration.refresh import REFRESH_JOB, refresh_request
from aki_dag.pipeline.runner import Pipeline
from aki_dag.refresh_parameters import RefreshParameters


def nightly_refresh(settings: RefreshParameters) -> dg.ScheduleDefinition:
    def requests(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        pipeline = Pipeline(may_train=False)
        sync_partitions(context.instance, pipeline.config)
        tick = str(context.scheduled_execution_time)
        found = [refresh_request(pipeline, dataset, tick) for dataset in pipeline.config.datasets.values()]
        return [request for request in found if request] or dg.SkipReason("No study has a frozen model yet.")

    try:
        return dg.ScheduleDefinition(
            "nightly_refresh",
            description="Rebuilds what is stale, scores new patients with the frozen models, and audits them.",
            job_name=REFRESH_JOB,
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone,
            execution_fn=requests,
        )
    except dg.DagsterInvalidDefinitionError:
        raise AkiError(
            f"refresh.cron in aki.toml is {settings.cron!r}, which is not a schedule like '0 2 * * *'."
        ) from None
