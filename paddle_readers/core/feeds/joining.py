"""What ``concat`` and ``mix`` of streams share: one feed over several flows, whose costly ops stay with the workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass, Stage
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.merging import Conform, merged, uncast
from paddle_readers.core.ops.base import Op, Pipeline, left_compact
from paddle_readers.cost import Cost, Work
from paddle_readers.decoders.casting import NUMERIC_KINDS
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema


@dataclass(frozen=True, eq=False)
class Junction(Feed):
    """A feed with several parents, whose samples have the same fields."""

    feeds: tuple[Feed, ...]

    @property
    def parents(self) -> tuple[Feed, ...]:
        return self.feeds

    def with_parents(self, change: Callable[[Feed], Feed]) -> Feed:
        return replace(self, feeds=tuple(map(change, self.feeds)))


def joined(flows: Sequence[Flow], junction: Callable[[tuple[Feed, ...]], Feed]) -> Flow:
    """Return the flow of a junction of several flows."""
    if len({flow.batch_size is None for flow in flows}) > 1:
        raise DataError("Some of the streams are batched and others are not. Join them first, and batch the result.")
    schema = merged(flows)
    flows = [flow.then(Conform(schema)) for flow in flows]
    if all(flow.pipeline.cost.work is Work.LIGHT for flow in flows):
        return Flow(junction(tuple(flows)))
    packed = tuple(_Packed(flow.feed, number) for number, flow in enumerate(flows))
    return Flow(junction(packed)).then(_Dispatch(tuple(flow.pipeline for flow in flows), schema))


@dataclass(frozen=True, eq=False)
class _Packed(Stage):
    """Packs each raw sample into one value, tagged with its flow, since the flows' raw columns may differ."""

    number: int

    @property
    def declared(self) -> Schema:
        return Schema.blank(["packed"])

    @property
    def length(self) -> int | None:
        return self.feed.length

    def chunks(self, run: Pass) -> Iterator[Batch]:
        for chunk in self.feed.chunks(run):
            kind = self.number, tuple(chunk.columns), chunk.form, tuple(map(_stacking_of, chunk.columns.values()))
            for start in range(0, len(chunk), run.chunk_size):
                rows = zip(*chunk[start : start + run.chunk_size].columns.values(), strict=True)
                yield Batch({"packed": [(kind, row) for row in rows]})


@dataclass(frozen=True)
class _Dispatch(Op):
    """Gives each packed sample to the ops of its own flow."""

    pipelines: tuple[Pipeline, ...]
    schema: Schema

    @property
    def cost(self) -> Cost:
        return reduce(or_, (pipeline.cost for pipeline in self.pipelines), Cost(leaves_python=True))

    def leaving_compact(self, name: str) -> _Dispatch | None:
        pipelines = []
        for pipeline in self.pipelines:  # Each ends in a Conform.
            if (found := left_compact(None, pipeline.ops[:-1], name)) is None:
                return None
            pipelines.append(Pipeline((*found[1], Conform(uncast(self.schema, name)))))
        return replace(self, pipelines=tuple(pipelines))

    def after(self, schema: Schema) -> Schema:
        return self.schema

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        kinds, rows = zip(*batch.columns["packed"], strict=True)
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        owners, results = np.array([numbers[kind] for kind in kinds]), []
        for (flow, names, form, stackings), number in numbers.items():
            places = np.flatnonzero(owners == number)
            columns = zip(*(rows[place] for place in places.tolist()), strict=True)
            raw = Batch(dict(zip(names, map(_restacked, columns, stackings), strict=True)), form)
            results.append(self.pipelines[flow].load(raw, draws[places]))
        return Batch.interleave(results, owners)


def _stacking_of(values: Values) -> tuple[str, tuple[int, ...]] | None:
    """The dtype and sample shape of an array of numbers, which a batched ``map`` must get as an array again."""
    if isinstance(values, np.ndarray) and values.dtype.kind in NUMERIC_KINDS:
        return values.dtype.str, values.shape[1:]
    return None


def _restacked(values: Sequence[Any], stacking: tuple[str, tuple[int, ...]] | None) -> Values:
    return list(values) if stacking is None else np.array(values, stacking[0])
