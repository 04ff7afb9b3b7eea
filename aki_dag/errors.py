"""The one exception that users are meant to see."""


class AkiError(Exception):
    """Something the user can put right. The message says what, where, and what to do; it never quotes a patient row."""
