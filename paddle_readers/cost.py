"""What a piece of work costs, by which the loader chooses between no workers, threads and processes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, ClassVar


class Work(IntEnum):
    """Light work is a few array operations, work that releases the GIL suits threads, and Python needs processes."""

    LIGHT = 0
    RELEASES_GIL = 1
    PYTHON = 2


@dataclass(frozen=True)
class Cost:
    """The kind of some work, and what it needs. ``a | b`` is the cost of doing both.

    - ``draws_globally``: it may use ``random`` or ``np.random``, which the loader then has to seed.
    - ``draws_keyed``: its result depends on the epoch's key.
    - ``wants_batches``: it is a user's function of whole columns, which single samples would slow down.
    - ``mixes_samples``: a sample's result depends on the others in its batch.
    - ``leaves_python``: it may leave Python's numbers and lists, which are converted before users get a sample.
    """

    work: Work = Work.LIGHT
    draws_globally: bool = False
    draws_keyed: bool = False
    wants_batches: bool = False
    mixes_samples: bool = False
    leaves_python: bool = False

    def __or__(self, other: Cost) -> Cost:
        return Cost(
            max(self.work, other.work),
            self.draws_globally or other.draws_globally,
            self.draws_keyed or other.draws_keyed,
            self.wants_batches or other.wants_batches,
            self.mixes_samples or other.mixes_samples,
            self.leaves_python or other.leaves_python,
        )

    @property
    def is_sample_by_sample(self) -> bool:
        """Whether a reader should do the work only when a sample is asked for, as a user's own generator would."""
        return self.draws_globally and not self.wants_batches


LIGHT = Cost()
THREADED = Cost(Work.RELEASES_GIL)
KEYED = Cost(draws_keyed=True)
USERS_CODE = Cost(Work.PYTHON, draws_globally=True, leaves_python=True)


class Costed:
    """A base of decoders, transforms and sources.

    A built-in class declares its cost with ``class Image(Decoder, cost=THREADED)``. That is not inherited, since a
    subclass may do anything. A user's class counts as Python code, unless it sets ``threaded = True``.
    """

    threaded: ClassVar[bool] = False
    _declared_cost: ClassVar[Cost | None] = None

    def __init_subclass__(cls, cost: Cost | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._declared_cost = cost


def cost_of(part: Costed, *, is_given_draws: bool = False) -> Cost:
    """Return the declared cost of a part, or what has to be assumed of a user's."""
    work = Work.RELEASES_GIL if part.threaded else Work.PYTHON
    return part._declared_cost or replace(USERS_CODE, work=work, draws_keyed=is_given_draws)
