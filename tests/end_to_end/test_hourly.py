import pandas as pd


def test_both_targets_run_on_the_real_eicu_demo_with_mimic_as_external_validation(site, demo_data):
    site.aki("add", "eicu", demo_data / "eicu-demo")
    site.aki("add", "mimic", demo_data / "mimic-iv-demo")
    site.set("hourly", resamples=50, boruta_rounds=15)
    assert "Report: " in site.aki("run", "hourly")
    audited = site.frame("FROM hourly.audit WHERE subset = 'all' AND metric = 'auroc' AND estimate IS NOT NULL")
    for target in ("any", "severe"):
        splits = audited[audited["model"] == f"{target}_xgboost"]
        assert {("eicu", "test"), ("mimic", "external")} <= set(zip(splits["dataset"], splits["split"], strict=True))
    assert site.values(
        "SELECT max(parts) FROM (SELECT count(DISTINCT split) AS parts FROM hourly.split GROUP BY patient_id)"
    ) == [1]
    assert site.values("SELECT count(*) FROM hourly.predictions WHERE selected") == site.values(
        "SELECT 2 * count(*) FROM hourly.points"
    )
    alerts = site.frame(
        "SELECT weight IS NOT NULL AND urine_6h IS NOT NULL AS charted, bool_or(alert) AS alerts "
        "FROM hourly.predictions JOIN hourly.features USING (dataset, point_id) GROUP BY ALL ORDER BY charted"
    )
    assert alerts["alerts"].tolist() == [False, True]

    query = "FROM hourly.split ORDER BY stay_id, target"
    split = site.frame(query)
    site.set("hourly", seed=1)
    site.aki("run", "hourly.model", "--dataset", "eicu")
    assert split["pseudo_onset_hour"].notna().any()
    pd.testing.assert_frame_equal(site.frame(query), split)
