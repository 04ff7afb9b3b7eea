"""One SQL file: its query, and the documentation and annotations in its comments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from aki_dag.errors import AkiError
from aki_dag.hashing import digest

_DOCUMENTED_COLUMN = re.compile(r"(\w+),?[ \t]+--[ \t]*(.+)")
_ANNOTATION = re.compile(r"@(\w+)([^@]*)")


@dataclass(frozen=True)
class Comment:
    """Prose, then any annotations: `ICU exit. @hindsight @known_at exited_at`."""

    text: str
    annotations: Mapping[str, str]

    @classmethod
    def parse(cls, comment: str) -> "Comment":
        annotations = {name: argument.strip() for name, argument in _ANNOTATION.findall(comment)}
        return cls(" ".join(comment.partition("@")[0].split()), annotations)


@dataclass(frozen=True)
class SqlFile:
    name: str
    """`schema.table`"""
    path: Path
    label: str
    """How messages refer to the file."""
    section: str
    """The section of aki.toml that its `$parameters` come from."""

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig")

    @cached_property
    def header(self) -> Comment:
        lines = takewhile(lambda line: line.startswith("--"), self.text.lstrip().splitlines())
        return Comment.parse(" ".join(line[2:] for line in lines))

    @cached_property
    def columns(self) -> dict[str, Comment]:
        """The comment at the end of each column's line."""
        return {name: Comment.parse(comment) for name, comment in _DOCUMENTED_COLUMN.findall(self.text)}

    @property
    def key(self) -> list[str]:
        return re.findall(r"\w+", self.header.annotations.get("key", ""))

    def is_marked(self, annotation: str, column: str | None = None) -> bool:
        """Whether the whole table, or else that column, carries an annotation."""
        comment = self.columns.get(column or "")
        return annotation in self.header.annotations or (comment is not None and annotation in comment.annotations)

    @cached_property
    def statements(self) -> list[exp.Expr]:
        try:
            parsed = sqlglot.parse(self.text, read="duckdb")
        except ParseError as error:
            first = error.errors[0] if error.errors else {"line": 1, "description": error}
            raise AkiError(f"{self.label}, line {first['line']}: {first['description']}") from None
        except SqlglotError as error:
            raise AkiError(f"{self.label}: {error}") from None
        return [statement for statement in parsed if statement and not isinstance(statement, exp.Semicolon)]

    @cached_property
    def query(self) -> exp.Query:
        if len(self.statements) != 1 or not isinstance(self.statements[0], exp.Query):
            raise AkiError(f"{self.label} must hold exactly one SELECT.")
        if any(union.args.get("by_name") for union in self.statements[0].find_all(exp.SetOperation)):
            raise AkiError(f"{self.label}: lineage cannot follow UNION BY NAME. List the columns in one order instead.")
        return self.statements[0]

    @cached_property
    def mappings(self) -> list[str]:
        """The `source.*` relations that it reads, directly or as a template's argument."""
        read = [table.name for table in self.query.find_all(exp.Table) if table.db == "source"]
        return read + [column.name for column in self.query.find_all(exp.Column) if column.table == "source"]

    @cached_property
    def code(self) -> str:
        """Changes with the query and its annotations, but not with prose or layout."""
        marked = {name: comment.annotations for name, comment in self.columns.items() if comment.annotations}
        return digest([tokens_of(self.text), self.header.annotations, marked])


def tokens_of(sql: str) -> list[str]:
    return [sql[token.start : token.end + 1] for token in sqlglot.tokenize(sql, read="duckdb")]
