"""The errors that bad data raises."""

from __future__ import annotations

import inspect
import numbers
import os
import re
import warnings
from typing import Any

StrPath = str | os.PathLike[str]

NONE_SAMPLE = "the sample is None. Is a `return` missing?"

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class DataError(ValueError):
    """The data, or the way it was described, is not what was expected."""

    def __str__(self) -> str:
        return without_controls(super().__str__())


class FormatError(DataError):
    """A file cannot be read as its format; ``path`` and ``line`` (1-based) say where.

    >>> print(FormatError("'x' is not a number.", path="a.csv", line=3))
    a.csv, line 3: 'x' is not a number.
    """

    def __init__(self, reason: str, path: StrPath | None = None, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = None if path is None else os.fspath(path)
        self.line = line

    def __str__(self) -> str:
        return _located(self.reason, self.path, self.line and f"line {self.line}")


class SampleError(DataError):
    """One sample cannot be loaded; the original exception is ``__cause__``.

    ``index``, ``field``, ``path`` and ``origin`` (where the sample is listed) are ``None`` where unknown.

    >>> print(SampleError("17.jpg does not exist.", index=17, field="mask", origin="Train.csv line 18"))
    sample 17 (Train.csv line 18), field 'mask': 17.jpg does not exist.
    """

    def __init__(
        self,
        reason: str,
        index: Any = None,
        field: str | int | None = None,
        path: StrPath | None = None,
        origin: str | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.index = index
        self.field = field
        self.path = None if path is None else os.fspath(path)
        self.origin = origin

    def __str__(self) -> str:
        sample = None if self.index is None else f"sample {self.index}" + (f" ({self.origin})" if self.origin else "")
        return _located(self.reason, sample, None if self.field is None else f"field {self.field!r}")


class RaggedError(SampleError):
    """Most samples of a batch differ in shape, so that none of them is the bad one, and none may be skipped."""


class WorkerError(DataError, RuntimeError):
    """A worker died, or could not be started."""


class WorkerTimeout(WorkerError, TimeoutError):
    """A worker gave no result within the loader's ``timeout``."""


class StorageError(OSError):
    """A URL cannot be read: its server fails or refuses, or the file changes. No sample is skipped for this."""


def blame(cause: BaseException, index: Any, field: str | int | None = None) -> SampleError:
    """Return the error that holds a sample to account for ``cause``; raise one that is no fault of a sample."""
    if isinstance(cause, StorageError):
        raise cause
    if isinstance(cause, SampleError):  # From an inner dataset, whose index means nothing to the caller.
        kind = RaggedError if isinstance(cause, RaggedError) else SampleError
        error = kind(cause.reason, index, cause.field if field is None else field, cause.path, cause.origin)
        error.__cause__ = cause.__cause__ or cause
        return error
    try:
        reason = str(cause) if isinstance(cause, DataError) else f"{type(cause).__name__}: {cause}".removesuffix(": ")
    except Exception:  # Its __str__ is broken.
        reason = type(cause).__name__
    path = getattr(cause, "filename" if isinstance(cause, OSError) else "path", None)
    error = SampleError(reason, index, field, path if isinstance(path, str | os.PathLike) else None)
    error.__cause__ = cause
    return error


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in this package the cause was found."""
    package, frame, level = os.path.dirname(__file__) + os.sep, inspect.currentframe(), 1
    while frame is not None and frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(without_controls(message), stacklevel=level)


def whole_number(name: str, value: Any, minimum: int) -> int:
    """Return an argument as an int; ``5e4`` is one, ``2.5`` is not."""
    if isinstance(value, numbers.Real) and float(value).is_integer() and int(float(value)) >= minimum:
        return int(value)  # type: ignore[call-overload, no-any-return]
    raise DataError(f"{name} must be a whole number, {minimum} or more, not {value!r}.")


def require_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Refuse an argument that is none of its choices."""
    if value not in choices:
        raise DataError(f"{name} is {value!r}, but must be one of {choices}.")


def printable(text: str) -> str:
    """Return one line of text, in which all that cannot be seen is spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def without_controls(text: str) -> str:
    """Return a message in which what a terminal would obey is spelled out. Line feeds and tabs stay."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _located(reason: str, *places: object) -> str:
    where = ", ".join(str(place) for place in places if place)
    return without_controls(f"{where}: {reason}" if where else reason)
