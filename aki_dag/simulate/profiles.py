"""Case mix and working habits of a simulated hospital, whatever format it is written in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Profile:
    name: str
    mean_age: float
    infected_share: float
    surgical_share: float
    readmitted_share: float
    severity: float  # Median illness at ICU entry.
    insults_per_day: float  # Kidney insults, for a typical patient at illness 1.
    icu_exits_per_day: float  # For a patient with no illness left and no organ support.
    entry_test_share: float  # Blood is drawn on ICU entry.
    extra_tests_per_day: float  # Beyond the morning round, at illness 1.
    result_minutes: float  # Median turnaround.
    creatinine_decimals: int
    unstored_share: float  # Results and drug orders whose entry time is lost.
    revised_share: float  # Results first reported wrongly.
    repeated_share: float  # Draws sent as two specimens with one sampling time.
    ageless_share: float
    hospitals: int
    site_spread: float  # SD between hospitals of log severity, log insult rate and log test rate.
    hospitals_without: Mapping[str, int]  # How many hospitals lack each data feed.


ACADEMIC = Profile(
    name="academic centre",
    mean_age=66,
    infected_share=0.37,
    surgical_share=0.35,
    readmitted_share=0.29,
    severity=0.9,
    insults_per_day=0.18,
    icu_exits_per_day=1.9,
    entry_test_share=0.68,
    extra_tests_per_day=0.45,
    result_minutes=65,
    creatinine_decimals=1,
    unstored_share=0.004,
    revised_share=0.0,
    repeated_share=0.01,
    ageless_share=0.0,
    hospitals=1,
    site_spread=0.0,
    hospitals_without={},
)

COMMUNITY = replace(
    ACADEMIC,
    name="community network",
    mean_age=63,
    infected_share=0.28,
    surgical_share=0.18,
    readmitted_share=0.17,
    severity=0.8,
    insults_per_day=0.12,
    entry_test_share=0.5,
    extra_tests_per_day=0.25,
    result_minutes=45,
    creatinine_decimals=2,
    unstored_share=0.0,
    revised_share=0.01,
    ageless_share=0.003,
    hospitals=40,
    site_spread=0.2,
    hospitals_without={"fluids": 3, "orders": 4, "infusions": 4, "cultures": 34},
)
