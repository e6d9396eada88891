"""Running a dataset through a loader whose batches are tallies."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from paddle_readers.core.feeds.batch import Batched
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.feeds.take import Taken
from paddle_readers.core.node import Node
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.stream import from_flow
from paddle_readers.cost import Cost, Work
from paddle_readers.diagnose.survey import SourceFault, Surveyed, as_last_problem, as_problem
from paddle_readers.diagnose.tally import Inspector, Tally
from paddle_readers.diagnose.verdicts import is_unsized_picture
from paddle_readers.errors import DataError
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.progress import progress_bar
from paddle_readers.workers.cores import thread_count

_BATCH_VALUES = 8 << 20


def read_rows(dataset: Any, rows: Rows, limit: int | None, inspector: Inspector) -> Tally:
    """Tally the first ``limit`` samples of an indexable dataset, or all."""
    total = min(len(rows), limit or sys.maxsize)
    loader = _loader(dataset, rows.cost, inspector, batch_sampler=_Ranges(total, _affordable(rows, 32)))
    return _read(loader, total)[0]


def in_own_order(flow: Flow, limit: int | None) -> Flow:
    """Return a stream in its own order and unbatched. One pass of a repeated one has all that there is to find."""
    flow = flow.reordered(lambda feed: feed.unshuffled().once() if limit is None else feed.unshuffled())
    return in_own_order(flow.feed.feed, limit) if isinstance(flow.feed, Batched) and not flow.pipeline.ops else flow


def read_stream(flow: Flow, limit: int | None, inspector: Inspector) -> tuple[Tally, list[SourceFault]]:
    """Tally the first ``limit`` samples of a stream, or all; the findings are about a user's source itself."""
    feed, is_users = flow.feed if limit is None else Taken(flow.feed, limit), flow.feed.cost.draws_globally
    is_heavy = flow.pipeline.cost.work is Work.RELEASES_GIL or flow.batch_size
    size = _affordable(flow, 32 if is_heavy else 256 if flow.cost.draws_globally else 8192)
    stream = from_flow(replace(flow, feed=Surveyed(feed) if is_users else feed))
    loader = _loader(stream, flow.cost if is_users else flow.pipeline.cost, inspector, batch_size=size)
    return _read(loader, feed.length if flow.length else None)


@dataclass(frozen=True)
class _Ranges:
    """A batch sampler that holds no list of its batches."""

    total: int
    size: int

    def __iter__(self) -> Iterator[range]:
        return (range(start, min(start + self.size, self.total)) for start in range(0, self.total, self.size))


def _affordable(node: Node, size: int) -> int:
    """Return how many samples to load at once. One photo from a phone, at its own size, is 150 MB of floats."""
    specs = node.declared.specs.values()
    if any(map(is_unsized_picture, specs)):
        return 1
    values = sum(math.prod(side or 1 for side in spec.shape or ()) for spec in specs)
    return min(size, _BATCH_VALUES // max(values, 1) + 1)


def _loader(dataset: Any, cost: Cost, inspector: Inspector, **batching: Any) -> DataLoader:
    return DataLoader(
        dataset,
        places="cpu",
        collate_fn=inspector,
        num_workers=thread_count() if cost.work is not Work.LIGHT else 0,
        seed=0,
        on_error="skip",
        max_errors=2**53,
        **batching,
    )


def _read(loader: DataLoader, total: int | None) -> tuple[Tally, list[SourceFault]]:
    tally = Tally()
    findings: list[SourceFault] = []
    with warnings.catch_warnings(), progress_bar("check", total, "sample", leave=False, delay=0.5) as bar:
        warnings.filterwarnings("ignore", "Skipped ")
        try:
            for part in loader:
                tally.merge(part)
                _move_errors(loader.errors, tally, findings)
                bar.update(tally.samples - bar.n)
        except DataError as error:
            tally.problems.append(as_last_problem(error))
    _move_errors(loader.errors, tally, findings)
    return tally, findings


def _move_errors(errors: list[DataError], tally: Tally, findings: list[SourceFault]) -> None:
    """The errors are not kept, since their tracebacks hold whole files and batches."""
    for error in errors:
        if isinstance(error, SourceFault):
            findings.append(error)
            tally.samples += error.gap is not None
        else:
            tally.problems.append(as_problem(error))
            tally.samples += 1
    errors.clear()
