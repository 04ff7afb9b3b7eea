from datetime import UTC, datetime

import dagster as dg

from aki_dag.config import load_config
from aki_dag.definitions import defs
from aki_dag.orchestration.instance import open_instance


def test_the_code_location_loads():
    dg.Definitions.validate_loadable(defs)
    jobs = {job.name for job in defs.resolve_all_job_defs()}
    assert {"landmark", "crrt", "hourly", "emergency", "definitions", "definitions_sweep", "refresh"} <= jobs


def test_the_schedule_refreshes_a_dataset_once_its_files_are_still(trained, monkeypatch):
    monkeypatch.setenv("AKI_DATA", str(trained.folder))

    def tick():
        with open_instance(load_config()) as instance:
            context = dg.build_schedule_context(instance, datetime.now(UTC), repository_def=defs.get_repository_def())
            requests = defs.resolve_schedule_def("nightly_refresh").evaluate_tick(context).run_requests
        return [request.partition_key for request in requests]

    assert tick() == []
    with (trained.folder / "aki.toml").open("a") as file:
        file.write("\n[refresh]\nsettle_seconds = 0\n")
    assert tick() == ["sim"]
