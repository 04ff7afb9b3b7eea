"""The Dagster history that the command line and the UI share."""

import os
from pathlib import Path

import dagster as dg

from aki_dag.atomic import write_text
from aki_dag.config import Config
from aki_dag.warehouse.store import Store

PARTITIONS = "dataset"
DATASETS = dg.DynamicPartitionsDefinition(name=PARTITIONS)


def dagster_home(folder: Path) -> Path:
    settings = folder / "dagster" / "dagster.yaml"
    if not settings.exists():
        write_text(settings, Path(__file__).with_name("dagster.yaml").read_text(encoding="utf-8"))
    return settings.parent


def open_instance(config: Config) -> dg.DagsterInstance:
    """The data folder's instance, with one partition for each dataset."""
    # Two first runs at once would both try to create Dagster's tables.
    with Store(config.folder).lock("dagster"):
        os.environ["DAGSTER_HOME"] = str(dagster_home(config.folder))
        instance = dg.DagsterInstance.get()
        sync_partitions(instance, config)
    return instance


def sync_partitions(instance: dg.DagsterInstance, config: Config) -> None:
    known = instance.get_dynamic_partitions(PARTITIONS)
    if added := [name for name in config.datasets if name not in known]:
        instance.add_dynamic_partitions(PARTITIONS, added)
    for name in set(known) - config.datasets.keys():
        instance.delete_dynamic_partition(PARTITIONS, name)
