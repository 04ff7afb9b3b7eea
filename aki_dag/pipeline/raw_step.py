"""The steps that read source files."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress

from aki_dag.atomic import publishing
from aki_dag.config import Dataset
from aki_dag.errors import AkiError
from aki_dag.hashing import digest
from aki_dag.ingest.files import locate
from aki_dag.pipeline.step import Step
from aki_dag.warehouse.catalog import Catalog
from aki_dag.warehouse.hash_cache import content_hash
from aki_dag.warehouse.sources import RawTable
from aki_dag.warehouse.store import Stamp

if TYPE_CHECKING:
    from aki_dag.pipeline.runner import Pipeline


class RawStep(Step):
    stage = "ingest"

    def __init__(self, catalog: Catalog, table: RawTable) -> None:
        self.table = table
        self.name = table.name
        self.source = table.source
        self.description = f"The needed rows and columns of {catalog.sources[table.source].title}'s `{table.file}`."

    def inputs(self, source: str) -> Sequence[str]:
        return ()

    def obstacle(self, pipeline: "Pipeline", dataset: Dataset) -> str | None:
        # A file that was never there rules out the studies that need it. One that has vanished is an error.
        was_read = pipeline.store.path(self.name, dataset.name).exists()
        if was_read or locate(self.table, dataset.paths) or not all(path.is_dir() for path in dataset.paths):
            return None
        return self._absence(dataset)

    def method(self, pipeline: "Pipeline", source: str) -> dict[str, str]:
        kept = [pipeline.catalog.code_values(str(rule.among or rule.matching)) for rule in self.table.keep]
        return {"the needed rows or columns": digest([asdict(self.table), kept])}

    def material(self, pipeline: "Pipeline", dataset: Dataset) -> dict[str, str]:
        return {"the source file": content_hash(self.file(dataset), pipeline.store.folder)}

    def file(self, dataset: Dataset) -> Path:
        if path := locate(self.table, dataset.paths):
            return path
        raise AkiError(f"{self._absence(dataset)}. Put it back, or re-point the dataset with `aki add`.")

    def build(self, pipeline: "Pipeline", dataset: Dataset, stamp: Stamp) -> None:
        ingest(pipeline, dataset, {self: stamp})

    def _absence(self, dataset: Dataset) -> str:
        return f"{self.table.file}.csv.gz (or .csv, or .parquet) is missing from {dataset.paths[0]}"


def ingest(pipeline: "Pipeline", dataset: Dataset, stamps: Mapping[RawStep, Stamp]) -> None:
    """Read the files side by side, and publish their tables only if every one of them is sound."""
    from aki_dag.ingest.identity import require_same_people
    from aki_dag.ingest.raw import write_raw_table

    store, source = pipeline.store, pipeline.catalog.sources[dataset.format]
    files = {step: step.file(dataset) for step in stamps}
    for step, path in files.items():
        known = store.path(step.name, dataset.name)
        if step.table == source.identity_table and known.exists() and pipeline.has_frozen_rows(dataset):
            require_same_people(dataset.name, source, known, path)
    console = Console(stderr=True)
    abandoned = threading.Event()

    def read(step: RawStep, draft: Path) -> None:
        task = bars.add_task(step.table.file, total=1)

        def show(share: float) -> None:
            if abandoned.is_set():
                raise AkiError("Another file failed.")
            bars.update(task, completed=share)

        stamp = replace(stamps[step], details={"file": files[step].name})
        write_raw_table(pipeline.catalog, step.table, dataset.name, files[step], draft, stamp, show)
        bars.remove_task(task)

    with (
        ExitStack() as drafts,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bars,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        try:
            jobs = [
                pool.submit(read, step, drafts.enter_context(publishing(store.path(step.name, dataset.name))))
                for step in sorted(files, key=lambda step: -files[step].stat().st_size)
            ]
            for job in as_completed(jobs):
                job.result()
        except AkiError as error:
            raise AkiError(f"{error} The warehouse was not changed.") from None
        finally:
            abandoned.set()
