"""What the pipeline needs to know about a study before it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from aki_dag.parameters import Parameters, StudyParameters


@dataclass(frozen=True)
class Study:
    name: str
    question: str
    parameters: type[StudyParameters]
    training_parameters: type[Parameters]
    """The group of `parameters` that train.py reads."""
    audit_parameters: type[Parameters]
    """The group that evaluate.py reads, besides the seed."""
    results: Mapping[str, str]
    """The tables that evaluate.py returns, with their descriptions."""

    def module(self, part: str) -> Any:
        """train, evaluate or report. They import heavy libraries, so only the step that uses one loads it."""
        return import_module(f"{__package__}.{self.name}.{part}")

    def file(self, part: str) -> Path:
        return Path(__file__).parent / self.name / f"{part}.py"
