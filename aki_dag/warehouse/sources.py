"""What each source format declares in its files.toml: which files, columns and rows are needed."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RowFilter:
    """Keeps rows whose column is among, or matches a pattern in, a code list's column (`schema.list.column`)."""

    column: str
    among: str | None = None
    matching: str | None = None


@dataclass(frozen=True)
class RawTable:
    name: str
    source: str
    file: str
    """Its place in the download, without a suffix."""
    columns: Mapping[str, str]
    """Each is integer, number, time or text."""
    keep: tuple[RowFilter, ...]
    """A row is kept if any filter keeps it, or if there is none."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    title: str
    tables: Mapping[str, RawTable]
    recognised_by: tuple[RawTable, ...]
    addition: RawTable | None
    """A table of a second download that may go with the first, as MIMIC-IV-ED does."""
    identity_table: RawTable
    identity_id: str
    identity_traits: tuple[str, ...]

    @classmethod
    def read(cls, path: Path) -> "Source":
        name = path.parent.name
        declared = tomllib.loads(path.read_text(encoding="utf-8"))
        tables = {
            short: RawTable(
                name=f"raw_{name}.{short}",
                source=name,
                file=table["file"],
                columns=table["columns"],
                keep=tuple(RowFilter(**rule) for rule in table.get("keep", ())),
            )
            for short, table in declared["tables"].items()
        }
        identity = declared["identity"]
        return cls(
            name=name,
            title=declared["title"],
            tables=tables,
            recognised_by=tuple(tables[short] for short in declared["recognised_by"]),
            addition=tables.get(declared.get("addition")),
            identity_table=tables[identity["table"]],
            identity_id=identity["id"],
            identity_traits=tuple(identity["traits"]),
        )
