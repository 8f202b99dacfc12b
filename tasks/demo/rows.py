"""Small helpers for building tables from arrays of days by subjects."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def whole(values: Any) -> Integers:
    return np.asarray(np.rint(values), np.int64)


def long_table(
    days: Sequence[date], labels: Mapping[str, Sequence[str]], values: dict[str, Any], present: Flags | None = None
) -> pa.Table:
    """One row for each day and subject. `labels` are by subject; `values` broadcast to days by subjects."""
    shape = (len(days), len(next(iter(labels.values()))))
    day, subject = np.nonzero(np.ones(shape, bool) if present is None else present)
    return pa.table(
        {"date": pa.array(days).take(day)}
        | {name: pa.array(each).take(subject) for name, each in labels.items()}
        | {name: np.broadcast_to(each, shape)[day, subject] for name, each in values.items()}
    )


def swell(rng: np.random.Generator, shape: tuple[int, int], span: int) -> Floats:
    """Noise with a deviation of 1 that takes `span` days to forget itself."""
    sums = rng.standard_normal((shape[0] + span, shape[1])).cumsum(axis=0)
    return np.asarray((sums[span:] - sums[:-span]) / np.sqrt(span))


def previous(values: NDArray[Any]) -> NDArray[Any]:
    """Each day's value of the day before. The first day repeats itself."""
    return np.concatenate([values[:1], values[:-1]])
