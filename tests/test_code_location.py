import dagster as dg


def test_the_code_location_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("AKI_DATA", str(tmp_path))
    from aki_dag.definitions import defs

    dg.Definitions.validate_loadable(defs)
    jobs = {job.name for job in defs.resolve_all_job_defs()}
    assert {"landmark", "crrt", "hourly", "emergency", "definitions", "definitions_sweep", "refresh"} <= jobs
