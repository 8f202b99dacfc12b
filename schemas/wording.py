"""What is said in both languages: reports and pages are Korean, and the command line is English."""

from typing import NamedTuple


class Wording(NamedTuple):
    korean: str
    english: str


def alike(text: str) -> Wording:
    """For names, codes and dates."""
    return Wording(text, text)
