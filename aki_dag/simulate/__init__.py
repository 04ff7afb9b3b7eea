"""Synthetic hospitals, written in the real file formats. Nothing made here is a clinical result."""

from aki_dag.simulate.dataset import FORMATS, MAX_PATIENTS, simulate
from aki_dag.simulate.profiles import ACADEMIC, COMMUNITY, Profile
from aki_dag.simulation_marker import MARKER

__all__ = ["ACADEMIC", "COMMUNITY", "FORMATS", "MARKER", "MAX_PATIENTS", "Profile", "simulate"]
