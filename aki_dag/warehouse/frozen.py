"""What a study never rewrites: its versions, its split and its predictions."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from aki_dag.atomic import commit, drafting, write_text
from aki_dag.errors import AkiError
from aki_dag.hashing import file_digest
from aki_dag.warehouse.hash_cache import content_hash
from aki_dag.warehouse.ledger import Ledger

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CHECKSUMS = "SHA256SUMS"
SEALS = "seals"
FITTED_POINTS = "fitted_points"
"""A version with this table was fitted on just these points of its training patients."""
HELD_OUT = ("test", "external", "new")
"""The splits that had no say in a version."""


@dataclass(frozen=True)
class Version:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def manifest(self) -> dict[str, Any]:
        self._verify([MANIFEST])
        manifest: dict[str, Any] = json.loads((self.folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise AkiError(f"{self.folder} was frozen by a later release of aki-dag. Upgrade to open it.")
        return manifest

    @property
    def fingerprint(self) -> str:
        return file_digest(self.folder / CHECKSUMS)

    @property
    def recalibrated_on(self) -> str:
        """The dataset that a recalibrated version was fitted to; empty for a trained one."""
        return str(self.manifest.get("recalibrated", {}).get("on", ""))

    def recipe(self, source: str, table: str) -> str | None:
        """The recipe that the study's features or outcomes must have to go with this version."""
        recipe: str | None = self.manifest["recipes"].get(source, {}).get(table)
        return recipe

    def table(self, name: str) -> Path | None:
        """The file of a table that was frozen with the models, if there is one of that name."""
        return self.folder / f"{name}.parquet" if name in self.manifest["tables"] else None

    def verify(self) -> None:
        self._verify([MANIFEST, *self._checksums()])

    def _checksums(self) -> dict[str, str]:
        path = self.folder / CHECKSUMS
        if not path.exists():
            raise AkiError(f"{path} is missing. Restore it from a backup.")
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
        return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}

    def _verify(self, names: list[str]) -> None:
        checksums = self._checksums()
        for name in names:
            path = self.folder / name
            if not path.is_file() or file_digest(path) != checksums.get(name):
                raise AkiError(f"{path} was changed or removed after it was frozen. Restore it from a backup.")


@dataclass(frozen=True)
class Archive:
    """One study's folder under frozen/."""

    data_folder: Path
    study: str
    rereads: bool = False
    """Hash every batch afresh, and not only those that the file system says were touched."""

    @property
    def folder(self) -> Path:
        return self.data_folder / "frozen" / self.study

    def versions(self) -> list[Version]:
        """Oldest first."""
        folders = [path for path in self.folder.glob("versions/v*") if path.name[1:].isdigit()]
        return [Version(path) for path in sorted(folders, key=lambda path: int(path.name[1:]))]

    def version(self, name: str) -> Version:
        versions = {version.name: version for version in self.versions()}
        if name not in versions:
            raise AkiError(f"{self.study} has no version {name}. It has: {', '.join(versions) or 'none'}.")
        return versions[name]

    def current(self) -> Version | None:
        pointer = self.folder / "current"
        return self.version(pointer.read_text(encoding="utf-8").strip()) if pointer.exists() else None

    def require_current(self) -> Version:
        if version := self.current():
            return version
        raise AkiError(f"{self.study} has no frozen model in {self.data_folder}. `aki run {self.study}` trains one.")

    def require_complete(self) -> None:
        """Every version that is current or has predictions must be there, with the split that it was trained on."""
        self.current()
        for path in self.folder.glob("predictions/v*"):
            self.version(path.name)
        for version in self.versions():
            if not (ledger := self.split(version.manifest["develop_on"])).batches():
                raise AkiError(f"The split {ledger.folder} is missing. Restore it from a backup.")

    def make_current(self, version: Version) -> None:
        write_text(self.folder / "current", f"{version.name}\n")

    @contextmanager
    def freezing(self, manifest: Mapping[str, object]) -> Iterator[Path]:
        """A folder to fill, which becomes the next version if the block succeeds. The caller holds the study's lock."""
        name = f"v{max((int(version.name[1:]) for version in self.versions()), default=0) + 1}"
        with drafting(self.folder / "versions") as draft:
            draft.mkdir()
            yield draft
            whole = {"format_version": FORMAT_VERSION, "study": self.study, "version": name, **manifest}
            (draft / MANIFEST).write_text(json.dumps(whole, indent=2) + "\n", encoding="utf-8")
            checksums = "".join(f"{file_digest(path)}  {path.name}\n" for path in sorted(draft.iterdir()))
            (draft / CHECKSUMS).write_text(checksums, encoding="utf-8")
            commit(draft, draft.with_name(name))

    def split(self, dataset: str) -> Ledger:
        return self._ledger(Path("split", dataset))

    def predictions(self, version: str, dataset: str) -> Ledger:
        return self._ledger(Path("predictions", version, dataset))

    def ledgers(self, pattern: str) -> list[Ledger]:
        """The ledgers under `split/*` or `predictions/*/*`, or a narrower pattern."""
        roots = (self.folder, self.folder / SEALS)
        names = {path.relative_to(root) for root in roots for path in root.glob(pattern) if path.is_dir()}
        return [self._ledger(name) for name in sorted(names)]

    def _ledger(self, name: Path) -> Ledger:
        return Ledger(
            self.folder / name,
            self.folder / SEALS / name,
            file_digest if self.rereads else partial(content_hash, data_folder=self.data_folder),
        )
