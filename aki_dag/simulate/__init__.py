"""Synthetic hospitals, written in the real file formats. Nothing made here is a clinical result."""

from aki_dag.simulate.dataset import FORMATS, MARKER, MAX_PATIENTS, simulate
from aki_dag.simulate.profiles import ACADEMIC, COMMUNITY, Profile

__all__ = ["ACADEMIC", "COMMUNITY", "FORMATS", "MARKER", "MAX_PATIENTS", "Profile", "simulate"]
