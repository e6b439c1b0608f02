"""An iterator over a call's replies that warns if nobody ever starts it."""

import warnings
import weakref
from collections import deque
from collections.abc import Generator
from typing import Any, TypeVar

from tensorweir.sources import calling_line

_Reply = TypeVar("_Reply")


class LazyCall(Generator[_Reply, None, None]):
    """Work on the server that iterating starts, and that closing stops.

    Like a coroutine that is never awaited, it gives a RuntimeWarning if it is dropped before
    either, since its caller probably believes that the work was done.
    """

    def __init__(self, method: str, replies: Generator[_Reply, None, None]) -> None:
        self._replies = replies
        self._advice = f"{method}() does nothing until you iterate over it or call .wait() on it"
        message, (file, line) = f"this call never ran: {self._advice}", calling_line()
        self._warning = weakref.finalize(
            self, lambda: warnings.warn_explicit(message, RuntimeWarning, file, line)
        )

    def __repr__(self) -> str:
        # A notebook keeps a cell's last value alive, and shows this in place of the warning.
        return f"<not started: {self._advice}>" if self._warning.alive else super().__repr__()

    def send(self, value: None) -> _Reply:
        self._warning.detach()
        return self._replies.send(value)

    def throw(self, *error: Any) -> _Reply:
        self._warning.detach()
        return self._replies.throw(*error)

    def wait(self) -> _Reply | None:
        """Runs to the end, and returns the last reply, or None if there was none left."""
        last = deque(self, maxlen=1)
        return last[0] if last else None
