"""Who comes to hospital, where, when and how ill: all that is settled before the first hour."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from aki_dag.simulate.columns import DAY, Array, Columns, chance
from aki_dag.simulate.profiles import Profile

MAX_ADMISSIONS = 3

# Prevalence at average frailty, and its log ratio per SD of frailty.
CONDITIONS = {
    "end_stage_kidney_disease": (0.030, 0.5),
    "chronic_kidney_disease": (0.13, 0.6),
    "metastatic_cancer": (0.055, 0.3),
    "heart_failure": (0.21, 0.5),
    "myocardial_infarction": (0.14, 0.3),
    "peripheral_vascular_disease": (0.10, 0.3),
    "stroke": (0.14, 0.1),
    "dementia": (0.035, 0.6),
    "lung_disease": (0.22, 0.2),
    "cirrhosis": (0.06, 0.3),
    "diabetes": (0.27, 0.3),
    "hypertension": (0.45, 0.1),
}


@dataclass(frozen=True)
class Hospitals(Columns):
    share: Array
    severity: Array  # This and the next two multiply the profile's number.
    insults: Array
    testing: Array
    feeds: Array  # One boolean field per feed that some hospital lacks.


@dataclass(frozen=True)
class Admissions(Columns):
    """One row per hospitalisation, ordered by patient and time, with the person's traits repeated."""

    patient: Array  # Counted from 0 across the dataset.
    number: Array  # 0 for the patient's first.
    hospital: Array
    admitted_at: Array  # Minutes since 1970.
    age: Array
    age_recorded: Array
    male: Array
    height: Array
    weight: Array
    frailty: Array  # Hidden; standard normal.
    conditions: Array  # One boolean field per condition.
    baseline_creatinine: Array
    infected: Array
    surgical: Array
    severity: Array
    icu_hour: Array  # Of the first ICU entry.

    @property
    def patient_id(self) -> Array:
        return 10_000_000 + self.patient

    @property
    def serial(self) -> Array:
        """Unique in the dataset, and independent of how many patients are simulated."""
        return np.asarray(self.patient * MAX_ADMISSIONS + self.number)

    @property
    def admission_id(self) -> Array:
        return 20_000_000 + self.serial


def calendar_year(minutes: Array) -> Array:
    return np.asarray(minutes.astype("datetime64[m]").astype("datetime64[Y]").astype(int) + 1970)


def draw_hospitals(rng: Generator, profile: Profile) -> Hospitals:
    count = profile.hospitals
    size = rng.lognormal(0, 0.6, count)
    severity, insults, testing = rng.lognormal(0, profile.site_spread, (3, count))
    feeds = np.ones(count, [(feed, bool) for feed in profile.hospitals_without])
    for feed, lacking in profile.hospitals_without.items():
        feeds[feed][rng.permutation(count)[:lacking]] = False
    return Hospitals(size / size.sum(), severity, insults, testing, feeds)


def draw_admissions(rng: Generator, profile: Profile, hospitals: Hospitals, patients: Array) -> Admissions:
    """Every admission that these patients would have if they survived the earlier ones."""
    people = len(patients)
    age = np.clip(profile.mean_age + 40 - rng.gamma(6, 40 / 6, people), 18, 99).astype(int)
    male = chance(rng, 0.56, people)
    height = rng.normal(np.where(male, 176, 162), 7).round()
    weight = (rng.lognormal(np.log(27.5), 0.2, people) * (height / 100) ** 2).round(1)
    frailty = 0.5 * (age - 65) / 16 + rng.normal(0, 0.87, people)
    conditions = np.zeros(people, [(name, bool) for name in CONDITIONS])
    for name, (prevalence, per_frailty) in CONDITIONS.items():
        conditions[name] = chance(rng, prevalence * np.exp(per_frailty * frailty), people)
    conditions["chronic_kidney_disease"] &= ~conditions["end_stage_kidney_disease"]
    baseline = rng.lognormal(np.log(np.where(male, 0.83, 0.65)) + 0.06 * frailty, 0.2)
    baseline *= np.where(conditions["chronic_kidney_disease"], rng.lognormal(0.55, 0.25, people), 1)
    baseline *= np.where(conditions["end_stage_kidney_disease"], 8, 1)

    visits = np.minimum(rng.geometric(1 - profile.readmitted_share, people), MAX_ADMISSIONS)
    person, number = np.nonzero(np.arange(MAX_ADMISSIONS) < visits[:, None])
    count = len(person)
    # Shifted into the 22nd century, like MIMIC's dates; the gaps are longer than any hospitalisation.
    first_day = rng.integers(140 * 365, 230 * 365, (people, 1))
    days = first_day + rng.integers(30, 500, (people, MAX_ADMISSIONS)).cumsum(axis=1)
    dates = days * DAY + rng.integers(0, DAY, days.shape)
    years = calendar_year(dates)

    hospital = rng.choice(profile.hospitals, people, p=hospitals.share)[person]
    infected = chance(rng, profile.infected_share, count)
    surgical = ~infected & chance(rng, profile.surgical_share / (1 - profile.infected_share), count)
    severity = profile.severity * hospitals.severity[hospital]
    severity *= rng.lognormal(0.3 * (infected - 0.3) + 0.08 * frailty[person], 0.45)
    from_ward = chance(rng, 0.27, count)
    return Admissions(
        patient=patients[person],
        number=number,
        hospital=hospital,
        admitted_at=dates[person, number],
        age=age[person] + years[person, number] - years[person, 0],
        age_recorded=~chance(rng, profile.ageless_share, people)[person],
        male=male[person],
        height=height[person],
        weight=weight[person],
        frailty=frailty[person],
        conditions=conditions[person],
        baseline_creatinine=baseline[person],
        infected=infected,
        surgical=surgical,
        severity=np.minimum(severity, 4),
        icu_hour=np.minimum(rng.exponential(np.where(from_ward, 45, 2)), 168).astype(int),
    )
