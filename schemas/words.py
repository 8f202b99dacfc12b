"""A phrase in English for the terminal, and in Korean for a page."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["english", "korean"]


@dataclass(frozen=True)
class Words:
    english: str
    korean: str

    def say(self, language: Language) -> str:
        return self.english if language == "english" else self.korean


def alike(text: str) -> Words:
    """For names, codes and dates."""
    return Words(text, text)
