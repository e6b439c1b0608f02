"""Finds the line of the user's program that called this package."""

import linecache
import sys
from typing import NamedTuple


class Source(NamedTuple):
    """A line of a program. As a string it is FILE:LINE."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def code(self) -> str:
        """The line's text, or nothing if the file cannot be read."""
        return linecache.getline(self.file, self.line).strip()


def calling_line() -> Source:
    """The innermost line on this thread's stack that is outside the package."""
    frame = sys._getframe(1)
    while frame.f_globals.get("__package__") == __package__ and frame.f_back is not None:
        frame = frame.f_back
    return Source(frame.f_code.co_filename, frame.f_lineno)
