"""Which counts of the none, ambiguous and refined groups the report hides.

Several tables count these admissions, or sums of them. If each chose for itself, one could be subtracted from another.
"""

from collections.abc import Collection
from dataclasses import dataclass

from aki_dag.report.results import Results, records
from aki_dag.report.small_counts import hidden_parts, is_small


@dataclass(frozen=True)
class HiddenGroups:
    tiny: frozenset[str]
    """The groups of 1 to 9 admissions, which are not compared with the others."""
    sizes: frozenset[str]
    outcomes: frozenset[str]
    """A group whose size is hidden has its outcomes hidden too."""

    def hides_size(self, *groups: str) -> bool:
        """Whether the size of these groups together must be hidden."""
        return _splits(groups, self.sizes)

    def hides_outcomes(self, *groups: str) -> bool:
        return self.hides_size(*groups) or _splits(groups, self.outcomes)


def hidden_groups(results: Results) -> HiddenGroups:
    """What the table of characteristics hides in its rows of admissions and of adverse outcomes."""
    table = results.table("group_table_one")
    rows = records(table[table["variable"] == "adverse"])

    def groups(flags: list[bool]) -> frozenset[str]:
        return frozenset(row.group for row, flag in zip(rows, flags, strict=True) if flag)

    sizes = groups(hidden_parts([row.n for row in rows]))
    outcomes = groups(hidden_parts([row.count for row in rows], [row.n - row.count for row in rows]))
    return HiddenGroups(groups([is_small(row.n) for row in rows]), sizes, sizes | outcomes)


def _splits(groups: Collection[str], hidden: frozenset[str]) -> bool:
    """A sum over all of the hidden groups, or over none, says no more than the total does."""
    return not (hidden.isdisjoint(groups) or hidden.issubset(groups))
