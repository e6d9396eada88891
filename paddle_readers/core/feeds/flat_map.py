"""``flat_map``: any number of samples for each one."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from paddle_readers.convert.arrays import split_fields
from paddle_readers.core.batch import Batch, copy_of
from paddle_readers.core.feeds.base import STEADY_SIZE, Pass, Stage
from paddle_readers.core.node import MOST_TRIALS
from paddle_readers.core.ops.calling import Call
from paddle_readers.core.ops.tracing import opened, traced
from paddle_readers.cost import USERS_CODE
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import NONE_SAMPLE, DataError, SampleError, blame
from paddle_readers.schema import Schema
from paddle_readers.workers.prefetch import in_lists
from paddle_readers.workers.status import tracked


@dataclass(frozen=True, eq=False)
class FlatMapped(Stage):
    call: Call

    own_cost = USERS_CODE
    batch_size = None  # This is how batches are taken apart again.

    @property
    def declared(self) -> Schema:
        return opened(self.feed.declared)

    def discover(self) -> Schema:
        schema = self.feed.schema
        errors: list[DataError] = []
        for place, row in enumerate(self.feed.single_samples()):  # Many may give nothing before one gives something.
            given = {name: values[0] for name, values in row.columns.items()}
            for _, sample in self._results(Batch({name: [given[name]] for name in given}, row.form), place):
                if not isinstance(sample, SampleError):
                    made = Batch.named(*split_fields([sample], [place]), row.tuple_names)
                    return traced(schema, given, {name: values[0] for name, values in made.columns.items()}, made.form)
                errors.append(sample)
            if len(errors) >= MOST_TRIALS:
                break
        if errors:
            raise errors[0]
        return replace(schema, specs={})

    def chunks(self, run: Pass) -> Iterator[Batch]:
        start = 0
        for chunk in self.feed.chunks(run.sized(STEADY_SIZE)):
            # Copies, since windows of one array overlap, and later ops may write to theirs.
            results = ((place, copy_of(sample)) for place, sample in self._results(chunk, start))
            for group in in_lists(results, STEADY_SIZE):
                yield from _batches(group, chunk.tuple_names, run)
            start += len(chunk)

    def _results(self, chunk: Batch, start: int) -> Iterator[tuple[int, Any]]:
        """Yield each new sample, or an error, with the place of the sample that it was made of."""
        function = self.call.for_form(chunk.form)
        for place, sample in enumerate(tracked(chunk.samples()), start):
            try:
                results = function(sample)
                if results is None or isinstance(results, str | bytes | Mapping):
                    raise DataError(
                        f"flat_map's function gave {describe(results)}. Return a list of samples, or yield."
                    )
                for result in results:
                    if result is None:
                        raise DataError(NONE_SAMPLE)
                    yield place, result
            except Exception as cause:
                yield place, blame(cause, place)


def _batches(group: list[tuple[int, Any]], names: list[str], run: Pass) -> Iterator[Batch]:
    for are_errors, entries in groupby(group, lambda entry: isinstance(entry[1], SampleError)):
        places, samples = zip(*entries, strict=True)
        if are_errors:
            for error in samples:
                run.on_error(error)
            continue
        try:
            batch = Batch.named(*split_fields(samples, places), names)
        except SampleError as error:  # It has other fields than the rest.
            first, end = places.index(error.index), bisect_right(places, error.index)
            marked = list(zip(places, samples, strict=True))
            marked[first:end] = [(error.index, error)]
            yield from _batches(marked, names, run)
        else:
            yield batch
