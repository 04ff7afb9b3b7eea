"""One training, from a study's tables to a frozen version."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aki_dag.errors import AkiError
from aki_dag.learning import freeze
from aki_dag.learning.develop import Part
from aki_dag.learning.split import TEST, assign_parts
from aki_dag.warehouse.catalog import ID_COLUMNS
from aki_dag.warehouse.frozen import Archive, Version
from aki_dag.warehouse.store import Store, with_constants

FEWEST_PER_CLASS = 3
UNOBSERVED = "indeterminate"
MEMBERS = "members.parquet"
"""In a version: the part that each patient had when it was trained."""


def train_version(
    store: Store,
    archive: Archive,
    dataset: str,
    method: Any,
    parameters: Any,
    manifest: Mapping[str, object],
    protocol: Mapping[str, object],
    summarise: Callable[[pd.DataFrame], pd.DataFrame],
) -> Version:
    """`method` is the study's train.py. `manifest` and `protocol` are stored with what it returns.

    `summarise` describes the training predictors, for other datasets to be compared with.
    """
    study = archive.study
    features = store.read(f"{study}.features", dataset)
    outcomes = store.read(f"{study}.outcomes", dataset).set_index("point_id").reindex(features["point_id"])
    label = outcomes["label"].to_numpy(dtype=float, na_value=float("nan"))
    patients = features["patient_id"]
    strata = pd.Series(label, index=patients).dropna().groupby(level=0).max()

    archive.require_complete()
    ledger = archive.split(dataset)
    earlier = _parts_in(ledger.read(), like=strata.index)
    shares = method.shares(parameters)
    added = assign_parts(strata[~strata.index.isin(earlier.index)], shares, parameters.seed)
    parts = pd.concat([earlier, added])
    part = patients.map(parts).where(~pd.isna(label))
    counts = {
        name: {"n": int((part == name).sum()), "events": int(label[part == name].sum())} for name in (*shares, TEST)
    }
    _require_enough(store, study, dataset, counts)

    predictors = features.drop(columns=list(ID_COLUMNS))
    seen = {name: Part(predictors[part == name], label[part == name]) for name in shares}
    models = method.train(seen, parameters)
    models = replace(models, tables={**models.tables, "reference": summarise(seen["train"].features)})

    batch = with_constants(pa.Table.from_pandas(added.reset_index(), preserve_index=False), dataset=dataset)
    ledger.append([batch], batch.schema.remove_metadata())
    unobserved = patients[(outcomes["outcome"] != "pending").to_numpy() & ~patients.isin(parts.index)].unique()
    members = pd.concat([parts, pd.Series(UNOBSERVED, index=unobserved, dtype="str")])
    with archive.freezing(
        {
            **manifest,
            "parts": counts,
            "assigned_earlier": len(earlier),
            "tables": list(models.tables),
            **freeze.describe(models),
        }
    ) as folder:
        freeze.save(models, next(iter(seen.values())).features, folder)
        pq.write_table(
            pa.table({"patient_id": members.index.astype(patients.dtype), "split": members}), folder / MEMBERS
        )
        (folder / "protocol.json").write_text(json.dumps(protocol, indent=2, default=str), encoding="utf-8")
    return archive.versions()[-1]


def members_of(version: Version) -> "pd.Series[str]":
    with pq.ParquetFile(version.folder / MEMBERS) as file:
        return _parts_in(file.read(), like=pd.Index([]))


def _parts_in(rows: pa.Table | None, like: pd.Index) -> "pd.Series[str]":
    if rows is None:
        return pd.Series(index=like[:0], dtype="str")
    parts: pd.Series[str] = rows.to_pandas(ignore_metadata=True).set_index("patient_id")["split"]
    return parts


def _require_enough(store: Store, study: str, dataset: str, counts: Mapping[str, Mapping[str, int]]) -> None:
    if all(min(count["events"], count["n"] - count["events"]) >= FEWEST_PER_CLASS for count in counts.values()):
        return
    attrition = store.read(f"{study}.attrition", dataset).sort_values("position")
    emptied = attrition["step"][attrition["remaining"] == 0]
    events = sum(count["events"] for count in counts.values())
    others = sum(count["n"] for count in counts.values()) - events
    listed = ", ".join(f"{name} {count['events']} and {count['n'] - count['events']}" for name, count in counts.items())
    if len(emptied):
        raise AkiError(
            f"{study} cannot be trained on {dataset}: nobody passes the step {emptied.iloc[0]}. Check that step's "
            "parameters in aki.toml, and core.data_quality."
        )
    cause = f"it has {events:,} events and {others:,} non-events, which would split into {listed}"
    raise AkiError(
        f"{dataset} is too small to train {study} on: {cause}. Each part needs at least {FEWEST_PER_CLASS} events and "
        f"{FEWEST_PER_CLASS} non-events. The study's tables are built. To train, add a larger dataset, real or simulated, and name it as "
        f"develop_on under [studies.{study}] in aki.toml."
    )
