"""Finding a download's files, whatever their case and packaging, and noticing when they change."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aki_dag.atomic import write_text
from aki_dag.errors import AkiError
from aki_dag.hashing import digest, file_digest, file_state
from aki_dag.warehouse.sources import RawTable, Source

SUFFIXES = (".parquet", ".csv.gz", ".csv")
"""In order of preference: a gzip has a checksum, while a half-unzipped CSV beside it does not."""

_SEARCH_DEPTH = 5
_CLOCK_TICK_NS = 50_000_000


def locate(table: RawTable, roots: Iterable[Path]) -> Path | None:
    """The file of a table, in its usual subfolder or directly in one of the roots."""
    subfolder, _, stem = table.file.lower().rpartition("/")
    for root in roots:
        for folder in filter(None, (_entries(root).get(subfolder), root)):
            entries = _entries(folder)
            for suffix in SUFFIXES:
                if (path := entries.get(stem + suffix)) and path.is_file():
                    return path
    return None


def recognise(path: Path, sources: Iterable[Source]) -> tuple[Source, Path]:
    """The format of a download, and its top folder, which may lie a few levels below `path`."""
    if not path.is_dir():
        raise AkiError(f"{path} is not a folder. Give the folder that holds the download, unpacked.")
    sources = list(sources)
    level = [path]
    for _ in range(_SEARCH_DEPTH):
        found = [
            (source, folder)
            for folder in level
            for source in sources
            if any(locate(table, [folder]) for table in source.recognised_by)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            listed = " and ".join(f"{source.title} in {folder}" for source, folder in found[:3])
            raise AkiError(f"{path} holds more than one download: {listed}. Give the folder of one.")
        level = [entry for folder in level for entry in _entries(folder).values() if entry.is_dir()]
    expected = "; ".join(f"{source.title} has {source.identity_table.file}.csv.gz" for source in sources)
    raise AkiError(f"{path} is not in a known format. {expected} (or .csv, or .parquet).")


def content_hash(path: Path, cache_folder: Path) -> str:
    """The file's SHA-256, read again only if the system says that the file was touched."""
    entry = cache_folder / f"{digest(str(path))}.json"
    state = file_state(path)
    with suppress(OSError, ValueError):
        cached_state, cached_hash = json.loads(entry.read_bytes())
        if cached_state == state:
            return str(cached_hash)
    # A second write within the same tick of the file system's clock would leave the state as it is.
    is_settled = abs(time.time_ns() - state[-1]) > _CLOCK_TICK_NS
    checksum = file_digest(path)
    if is_settled:
        write_text(entry, json.dumps([state, checksum]))
    return checksum


def _entries(folder: Path) -> dict[str, Path]:
    try:
        return {name.lower(): folder / name for name in sorted(os.listdir(folder))}  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return {}
