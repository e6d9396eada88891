"""Keeping account of skipped samples."""

from __future__ import annotations

from collections.abc import Iterable

from paddle_readers.errors import DataError, SampleError, blame, warn
from paddle_readers.loader.job import Loaded, Loading


def too_many(last: DataError, max_errors: int) -> SampleError:
    """Return the error that ends an epoch with more bad samples than may be skipped."""
    error = blame(last, getattr(last, "index", None))
    error.reason += f"\nThat is more than max_errors={max_errors} in one epoch. pr.check(dataset) lists every one."
    return error


def record_errors(steps: Iterable[Loaded], errors: list[DataError], max_errors: int) -> Loading:
    """Move each step's errors to ``errors``, with a warning."""
    for step in steps:
        for error in step.errors:
            errors.append(error)
            if len(errors) > max_errors:
                raise too_many(error, max_errors)
            if len(errors) == 1:
                warn(f"Skipped {error}\nloader.errors lists this epoch's bad samples.")
        yield step
    if len(errors) > 1:
        warn(f"Skipped {len(errors)} bad samples in this epoch. loader.errors lists them.")
