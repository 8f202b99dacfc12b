"""A stop signal that lands in a finalizer still stops the run."""

import signal
import time
import weakref

import pytest
from prefect.exceptions import TerminationSignal

from flows.slot_run import one_run_at_a_time


@pytest.mark.parametrize(
    ("number", "stop"), [(signal.SIGINT, KeyboardInterrupt()), (signal.SIGTERM, TerminationSignal(signal.SIGTERM))]
)
def test_a_stop_that_python_drops_is_given_again(home, number, stop):
    def handler(*_):
        raise stop

    before = signal.signal(number, handler)
    try:
        with pytest.raises(type(stop)), one_run_at_a_time(home):
            weakref.finalize(set(), signal.raise_signal, number)
            for _ in range(1000):
                time.sleep(0.01)
    finally:
        signal.signal(number, before)
