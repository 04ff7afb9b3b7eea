import pandas as pd

from aki_dag import stage_kdigo


def test_stages_agree_with_the_physicians(demo_data):
    staged = stage_kdigo(pd.read_csv(demo_data / "reference" / "physician_stages.csv"))
    highest = staged.groupby("patient_id")[["stage", "physician_stage"]].max()
    assert highest["stage"].tolist() == highest["physician_stage"].tolist()
    judged = staged.dropna(subset="physician_stage")
    assert (judged["stage"] == judged["physician_stage"]).fillna(False).mean() >= 0.97
