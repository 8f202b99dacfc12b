"""Python drops an exception that is raised inside a finalizer, and a stop signal can land in one."""

import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

from prefect.exceptions import TerminationSignal

_FINALIZER_SECONDS = 0.05


@contextmanager
def no_stop_lost() -> Iterator[None]:
    """A dropped stop is given again once the finalizer is over."""
    earlier = sys.unraisablehook

    def give_again(dropped: "sys.UnraisableHookArgs") -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt | TerminationSignal):
            stop = signal.SIGINT if isinstance(dropped.exc_value, KeyboardInterrupt) else signal.SIGTERM
            Timer(_FINALIZER_SECONDS, interrupt_main, [stop]).start()
        else:
            earlier(dropped)

    sys.unraisablehook = give_again
    try:
        yield
    finally:
        sys.unraisablehook = earlier
