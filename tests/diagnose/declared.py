"""Datasets of black pictures with fields as a user would declare them."""

from dataclasses import replace

import numpy as np

import paddle_readers as pr
from paddle_readers.schema import OBJECT_SPECS


class Declared(pr.decoders.Decoder):
    def __init__(self, spec):
        self.spec = spec

    def __call__(self, raw):
        return np.array(raw, self.spec.dtype)

    def output_spec(self):
        return self.spec


def scene(size=(40, 60), classes=None, point_names=None, **columns):
    """Each column has the role of its name, or else that of ``labels``."""
    fields, names = {}, {"labels": classes, "points": point_names}
    for name, values in columns.items():
        if name in OBJECT_SPECS:
            values = pr.Field(values, Declared(replace(OBJECT_SPECS[name], shape=None, classes=names.get(name))))
        fields[name] = values if isinstance(values, pr.Field) else pr.Field(values, role="labels")
    pixels = np.zeros((len(next(iter(fields.values()))), *size, 3), np.uint8)
    return pr.Dataset({"image": pr.Field(pixels, pr.decoders.Image()), **fields})
