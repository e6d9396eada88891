"""A layer gives the same values whether the channels come first or last."""

import numpy as np
import pytest

from paddle_readers import fluid
from tests.fluid.cases import noise
from tests.fluid.static_programs import fresh, start

L = fluid.layers


def given(*shape):
    return fluid.initializer.NumpyArrayInitializer(noise(*shape))


def vector():
    return L.assign(noise(3))


# Every axis has the size 3, so that a vector added along the wrong one raises no error.
LAYERS = {
    "conv2d": (2, lambda x, layout: L.conv2d(x, 3, 1, param_attr=given(3, 3, 1, 1), bias_attr=given(3), **layout)),
    "conv3d": (3, lambda x, layout: L.conv3d(x, 3, 1, param_attr=given(3, 3, 1, 1, 1), bias_attr=given(3), **layout)),
    "conv2d_transpose": (
        2,
        lambda x, layout: L.conv2d_transpose(x, 3, None, 1, param_attr=given(3, 3, 1, 1), bias_attr=given(3), **layout),
    ),
    "pool2d": (2, lambda x, layout: L.pool2d(x, 2, **layout)),
    "pool3d": (3, lambda x, layout: L.pool3d(x, 2, **layout)),
    "global pool3d": (3, lambda x, layout: L.pool3d(x, pool_type="avg", global_pooling=True, **layout)),
    "batch_norm": (2, lambda x, layout: L.batch_norm(x, bias_attr=given(3), data_layout=layout["data_format"])),
    "affine_channel": (2, lambda x, layout: L.affine_channel(x, vector(), vector(), layout["data_format"])),
    "pad2d": (2, lambda x, layout: L.pad2d(x, [1, 0, 2, 1], **layout)),
    "lrn": (2, lambda x, layout: L.lrn(x, 3, alpha=0.5, **layout)),
    "resize_bilinear": (2, lambda x, layout: L.resize_bilinear(x, [4, 6], **layout)),
    "resize_nearest": (2, lambda x, layout: L.resize_nearest(x, scale=2, **layout)),
}


def result_of(layer, values, layout):
    with fresh(fluid):
        result = layer(fluid.data("x", values.shape), {"data_format": layout})
        start(fluid)
        return fluid.Executor(fluid.CPUPlace()).run(feed={"x": values}, fetch_list=[result])[0]


@pytest.mark.parametrize("name", LAYERS)
def test_channels_last_gives_what_channels_first_gives(name):
    rank, layer = LAYERS[name]
    values, axes = noise(2, 3, *[3] * rank), "DHW"[-rank:]
    first = result_of(layer, values, f"NC{axes}")
    last = result_of(layer, np.moveaxis(values, 1, -1).copy(), f"N{axes}C")
    np.testing.assert_allclose(np.moveaxis(last, -1, 1), first, atol=1e-5)
