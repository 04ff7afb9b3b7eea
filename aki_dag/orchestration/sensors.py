"""What Dagster's daemon watches."""

import dagster as dg

from aki_dag.config import load_config
from aki_dag.orchestration.instance import sync_partitions


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def dataset_partitions(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Keeps one partition for each dataset in aki.toml, also when that file is edited by hand."""
    config = load_config()
    sync_partitions(context.instance, config)
    return dg.SkipReason(f"Datasets: {', '.join(config.datasets) or 'none yet'}.")
