"""Whether a headline sounds bad, by a logistic regression. `python -m benchmarks.fit_stories` fits its weights."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.tsv")
ALWAYS = "="
"""The cue that every headline has. Its weight holds the intercept and the threshold."""
_NO_PART_OF_THE_NEWS = re.compile(r" - [^-]*$|\[[^\]]*\]|\(종합\w*\)|['\"‘’“”]")
_LENGTHS = (1, 2, 3, 4)


def wording_cues(said: str) -> set[str]:
    """Runs of letters, since Korean joins its endings to its words. `_` is a space, and `0` any figure."""
    text = re.sub(r"\d[\d,.]*", "0", _NO_PART_OF_THE_NEWS.sub("", said))
    text = "_" + "_".join(re.findall(r"[\w%↑↓?ⒸⓄ]+", text)) + "_"
    return {ALWAYS} | {text[at : at + length] for length in _LENGTHS for at in range(len(text) - length + 1)}


@cache
def _weights() -> Mapping[str, float]:
    rows = (line.split("\t") for line in WEIGHTS.read_text(encoding="utf-8").splitlines())
    return {cue: float(weight) for cue, weight in rows}


def badness(cues: Collection[str]) -> float:
    """In log odds. Above zero it sounds bad."""
    weights = _weights()
    # Weights have two decimals. Rounding keeps a tie from going by the order of the sum.
    return round(sum(weights[cue] for cue in weights.keys() & cues), 2)
