"""Keeps text in a CSV from being run as a formula by the spreadsheet that opens it."""

import re

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?$)")


def as_text(cell: object) -> object:
    """A leading apostrophe marks a cell as text. Signed numbers are left as they are."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
