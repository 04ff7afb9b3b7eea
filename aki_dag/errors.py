"""The exceptions that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class AkiError(Exception):
    """Something the user can put right. The message says what, where, and what to do; it never quotes a patient row."""


class NotYet(AkiError):
    """A step has to wait for another dataset's run, which will then do its work."""


class CheckError(AkiError):
    """A table failed one of its checks, and was not published."""

    def __init__(self, table: str, check: str, problem: str) -> None:
        super().__init__(f"{table} failed its {check} check: {problem} The table was not changed.")
        self.table = table
        self.check = check


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, if any is near."""
    nearest = get_close_matches(word, list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""
