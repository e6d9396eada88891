"""Decoding one field of a stream."""

from __future__ import annotations

from dataclasses import dataclass, replace

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.field import compacting, spec_of
from paddle_readers.core.ops.base import Op
from paddle_readers.cost import Cost, cost_of
from paddle_readers.decoders.base import Decoder
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema


@dataclass(frozen=True)
class Decode(Op):
    field: str
    decoder: Decoder

    @property
    def cost(self) -> Cost:
        return cost_of(self.decoder)

    @property
    def touches(self) -> tuple[str, ...]:
        return (self.field,)

    def after(self, schema: Schema) -> Schema:
        return schema.with_specs({self.field: spec_of(self.decoder)})

    def leaving_compact(self, name: str) -> Decode | None:
        decoder = compacting(self.decoder)
        return None if decoder is None else replace(self, decoder=decoder)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        raws = batch.columns[self.field]
        try:
            return batch.replaced({self.field: self.decoder.decode_batch(raws)})
        except Exception:
            pass  # One at a time, below, to find the sample at fault.
        return batch.replaced({self.field: for_each(self.decoder, raws, draws.indices, self.field)})
