"""Reading a user's stream for ``check``, so that each problem has its sample's place in the user's data."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Stage
from paddle_readers.diagnose.report import Problem
from paddle_readers.errors import DataError, SampleError


class SourceFault(DataError):
    """A problem of the source itself. ``gap`` counts the good samples before it, if it cost a sample."""

    def __init__(self, problem: Problem, gap: int | None) -> None:
        super().__init__(problem.message)
        self.problem, self.gap = problem, gap


@dataclass(frozen=True, eq=False)
class Surveyed(Stage):
    """Hands every error on as a ``SourceFault``, the one that ends the reading too, and tries a second pass."""

    def chunks(self, run: Pass) -> Iterator[Batch]:
        given = 0

        def on_error(error: DataError) -> None:
            run.on_error(SourceFault(as_problem(error), given))

        try:
            for chunk in self.feed.chunks(replace(run, on_error=on_error)):
                given += len(chunk)
                yield chunk
        except DataError as error:
            run.on_error(SourceFault(as_last_problem(error), None))
            return
        if given and not self._starts_afresh():
            message = "It is empty on its second pass. Rewind it in __iter__, or make a new generator each time."
            run.on_error(SourceFault(Problem(None, None, message, "one pass only"), None))

    def _starts_afresh(self) -> bool:
        try:
            return any(map(len, self.feed.chunks(Pass(0, 1, lambda error: None))))
        except DataError:
            return False


def as_problem(error: DataError) -> Problem:
    if not isinstance(error, SampleError):
        return Problem(None, None, str(error), type(error).__name__)
    cause = error.__cause__ if type(error.__cause__).__name__ not in ("NoneType", "WorkerTraceback") else error
    message = f"({error.origin}) {error.reason}" if error.origin else error.reason
    return Problem(error.index, error.field, message, type(cause).__name__, error.path)


def as_last_problem(error: DataError) -> Problem:
    problem = as_problem(error)
    return replace(problem, message=f"{problem.message}\nReading ended here.")


def in_source(problems: Sequence[Problem], findings: Sequence[SourceFault]) -> list[Problem]:
    """Give the problems, which count only the samples that came, their places in the source."""
    gaps = [finding.gap for finding in findings if finding.gap is not None]
    return [
        problem if problem.index is None else replace(problem, index=problem.index + bisect_right(gaps, problem.index))
        for problem in problems
    ]
