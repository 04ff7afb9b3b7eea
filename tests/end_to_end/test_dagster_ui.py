from aki_dag.config import load_config
from aki_dag.orchestration.instance import open_instance
from tests.conftest import QUICK_LANDMARK
from tests.support.dagster_ui import browser_on, wait_for

LOCATION = "/locations/aki_dag.definitions"


def finished_runs(site, count):
    with open_instance(load_config(site.folder)) as instance:
        wait_for(lambda: sum(run.is_finished for run in instance.get_runs()) >= count)
        return instance.get_runs()


def test_a_backfill_from_the_browser_goes_from_the_real_files_to_the_report(site, demo_data):
    site.aki("add", "eicu", demo_data / "eicu-demo")
    site.aki("add", "mimic", demo_data / "mimic-iv-demo")
    site.set("landmark", **QUICK_LANDMARK)
    with browser_on(site) as page:
        page.goto(f"{LOCATION}/jobs/landmark")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        runs = finished_runs(site, 2)
    assert all(run.is_success for run in runs)
    audited = site.frame("SELECT DISTINCT dataset, split FROM landmark.audit ORDER BY ALL").to_numpy().tolist()
    assert audited == [["eicu", "test"], ["eicu", "validation"], ["mimic", "external"]]
    before = site.files()
    assert "Report: " in site.aki("run", "landmark")
    assert site.files() == before
