"""Fits the weights of `tasks.news.weighing`: `python -m benchmarks.fit_stories BARS NEWS...`.

Run it after a change to the rules in `tasks/news`, whose findings are among the cues.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from benchmarks.stories import Headlines
from tasks.news.events import by_rules, cues
from tasks.news.subjects import StorySubject
from tasks.news.weighing import ALWAYS, WEIGHTS

LABELS = Path(__file__).with_name("story_labels")
FALSE_ALARMS = 0.04
"""The threshold lets through this share of the other stories of companies that were left out of the fit."""
FOLDS, PENALTY, WEIGHT_OF_BAD, SMALLEST_KEPT = 5, 10, 3, 0.03


def _rows(name: str) -> Iterator[list[str]]:
    return (line.split("\t") for line in (LABELS / name).read_text(encoding="utf-8").splitlines())


def _fit(has: sparse.csr_array, is_bad: np.ndarray) -> np.ndarray:
    """A ridge logistic regression that penalises a cue less the more it leans to one side."""
    in_bad, in_other = has[is_bad].sum(axis=0) + 1, has[~is_bad].sum(axis=0) + 1
    lean = np.abs(np.log(in_bad / in_bad.sum() / (in_other / in_other.sum())))
    lean[has.sum(axis=0) == len(is_bad)] = 3
    scaled, sign, counts = has @ sparse.diags_array(lean), np.where(is_bad, 1, -1), np.where(is_bad, WEIGHT_OF_BAD, 1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = sign * (scaled @ weights)
        slope = scaled.T @ (-counts * sign * special.expit(-margin)) + PENALTY * weights
        return counts @ np.logaddexp(0, -margin) + PENALTY / 2 * weights @ weights, slope

    weights = optimize.minimize(loss, np.zeros(has.shape[1]), jac=True, method="L-BFGS-B").x * lean
    return np.where(np.abs(weights) < SMALLEST_KEPT, 0, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bars", type=Path)
    parser.add_argument("news", type=Path, nargs="+")
    given = parser.parse_args()
    headlines = Headlines(given.news, given.bars)
    stories = [(found[0], tone) for story, tone in _rows("training.tsv") if (found := headlines.read(story)[1])]
    stories += [(StorySubject("", said, is_counterparty=False), tone) for said, tone in _rows("invented.tsv")]
    ruled = [by_rules(subject) for subject, _ in stories]
    its_cues = [cues(subject, event) for (subject, _), event in zip(stories, ruled, strict=True)]
    known = sorted(cue for cue, count in Counter(cue for each in its_cues for cue in each).items() if count > 1)
    column = {cue: number for number, cue in enumerate(known)}
    places = np.array([(row, column[cue]) for row, each in enumerate(its_cues) for cue in each if cue in column])
    has = sparse.csr_array((np.ones(len(places)), tuple(places.T)))
    is_bad = np.array([tone == "bad" for _, tone in stories])

    # One affair fills many headlines, so a company is left out whole. Invented headlines are never scored.
    fold = np.array([zlib.crc32(subject.code.encode()) % FOLDS if subject.code else -1 for subject, _ in stories])
    scores = np.zeros(len(stories))
    for each in range(FOLDS):
        scores[fold == each] = has[fold == each] @ _fit(has[fold != each], is_bad[fold != each])
    scores[[event.is_beyond_doubt for event in ruled]] = scores.max()
    bad, other = is_bad & (fold >= 0), ~is_bad & (fold >= 0)
    threshold = np.quantile(scores[other], 1 - FALSE_ALARMS)
    for name, called in (("Rules", np.array([each.tone == "bad" for each in ruled])), ("Weighed", scores > threshold)):
        print(f"{name}: {called[bad].mean():.1%} of {bad.sum()} bad, {called[other].mean():.1%} of {other.sum()} other")

    weights = _fit(has, is_bad)
    weights[column[ALWAYS]] -= threshold
    lines = (f"{cue}\t{weight:.2f}\n" for cue, weight in zip(known, weights, strict=True) if weight)
    WEIGHTS.write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
