"""The base of every group of settings in aki.toml."""

from pydantic import BaseModel, ConfigDict


class Parameters(BaseModel):
    """Immutable, validated settings. The docstring under each field is its description in the docs."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class StudyParameters(Parameters):
    """What every study's section has."""

    develop_on: str | None = None
    """The dataset that trains the models; all others are external validation. Written at the first training."""
