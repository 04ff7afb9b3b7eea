"""The file that marks a folder's data as simulated."""

from collections.abc import Iterable
from pathlib import Path

MARKER = "SIMULATED.txt"


def is_simulated(folders: Iterable[Path]) -> bool:
    return any((folder / MARKER).exists() for folder in folders)
