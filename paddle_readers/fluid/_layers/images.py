"""Pooling, resizing, padding and detection on batches of images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import ints, number, per_axis
from paddle_readers.fluid._dygraph.norms import InstanceNorm
from paddle_readers.fluid._layers.activations import activate


def _spatial_axes(x: Tensor, data_format: str) -> range:
    return range(2, x.ndim) if data_format.startswith("NC") else range(1, x.ndim - 1)


def _is_max(pool_type: str) -> bool:
    if pool_type not in ("max", "avg"):
        raise ValueError(f"pool_type must be 'max' or 'avg', not {pool_type!r}.")
    return pool_type == "max"


def pool2d(
    input: Tensor,
    pool_size: Any = -1,
    pool_type: str = "max",
    pool_stride: Any = 1,
    pool_padding: Any = 0,
    global_pooling: bool = False,
    use_cudnn: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
    exclusive: bool = True,
    data_format: str = "NCHW",
) -> Tensor:
    """Pool with a stride of 1 by default, where today's functions take the window's size."""
    return _pool(
        input, pool_size, pool_type, pool_stride, pool_padding, global_pooling, ceil_mode, exclusive, data_format
    )


def pool3d(
    input: Tensor,
    pool_size: Any = -1,
    pool_type: str = "max",
    pool_stride: Any = 1,
    pool_padding: Any = 0,
    global_pooling: bool = False,
    use_cudnn: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
    exclusive: bool = True,
    data_format: str = "NCDHW",
) -> Tensor:
    return _pool(
        input, pool_size, pool_type, pool_stride, pool_padding, global_pooling, ceil_mode, exclusive, data_format
    )


def _pool(
    x: Tensor,
    size: Any,
    kind: str,
    stride: Any,
    padding: Any,
    is_global: bool,
    ceil: bool,
    exclusive: bool,
    layout: str,
) -> Tensor:
    if is_global:
        size, padding = [x.shape[axis] for axis in _spatial_axes(x, layout)], 0
    elif -1 in ints(size):
        raise ValueError("Pooling needs a pool_size, or global_pooling=True.")
    rank = len(layout) - 2
    window = per_axis(size, rank), per_axis(stride, rank), padding
    if _is_max(kind):
        return (F.max_pool2d if rank == 2 else F.max_pool3d)(x, *window, ceil_mode=ceil, data_format=layout)
    average = F.avg_pool2d if rank == 2 else F.avg_pool3d
    return average(x, *window, ceil_mode=ceil, exclusive=exclusive, data_format=layout)


def adaptive_pool2d(
    input: Tensor, pool_size: Any, pool_type: str = "max", require_index: bool = False, name: str | None = None
) -> Any:
    if _is_max(pool_type):
        return F.adaptive_max_pool2d(input, per_axis(pool_size, 2), require_index)
    return F.adaptive_avg_pool2d(input, per_axis(pool_size, 2))


def adaptive_pool3d(
    input: Tensor, pool_size: Any, pool_type: str = "max", require_index: bool = False, name: str | None = None
) -> Any:
    if _is_max(pool_type):
        return F.adaptive_max_pool3d(input, per_axis(pool_size, 3), require_index)
    return F.adaptive_avg_pool3d(input, per_axis(pool_size, 3))


def image_resize(
    input: Tensor,
    out_shape: Any = None,
    scale: Any = None,
    name: str | None = None,
    resample: str = "BILINEAR",
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    """Resize with the corners aligned by default, unlike today's `interpolate`."""
    axes = _spatial_axes(input, data_format)
    shape = out_shape if actual_shape is None else actual_shape
    if shape is None and scale is None:
        raise ValueError("Resizing needs out_shape or scale.")
    sizes = [int(input.shape[a] * number(scale)) for a in axes] if shape is None else ints(shape)
    if resample == "NEAREST" and align_corners:  # Today's function refuses this pair.
        for axis, size in zip(axes, sizes, strict=True):
            step = np.float32(input.shape[axis] - 1) / np.float32(max(size - 1, 1))
            nearest = (np.arange(size, dtype="float32") * step + 0.5).astype("int64")
            input = paddle.index_select(input, paddle.to_tensor(nearest), axis)
        return input
    return F.interpolate(input, sizes, None, resample.lower(), align_corners, align_mode, data_format)


interpolate = image_resize


def resize_bilinear(
    input: Tensor,
    out_shape: Any = None,
    scale: Any = None,
    name: str | None = None,
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    return image_resize(input, out_shape, scale, name, "BILINEAR", actual_shape, align_corners, align_mode, data_format)


def resize_nearest(
    input: Tensor,
    out_shape: Any = None,
    scale: Any = None,
    name: str | None = None,
    actual_shape: Tensor | None = None,
    align_corners: bool = True,
    data_format: str = "NCHW",
) -> Tensor:
    return image_resize(input, out_shape, scale, name, "NEAREST", actual_shape, align_corners, 1, data_format)


def pad2d(
    input: Tensor,
    paddings: Any = (0, 0, 0, 0),
    mode: str = "constant",
    pad_value: float = 0.0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    top, bottom, left, right = ints(paddings)
    modern = "replicate" if mode == "edge" else mode
    return F.pad(input, [left, right, top, bottom], modern, float(pad_value), data_format)


def pixel_shuffle(x: Tensor, upscale_factor: int) -> Tensor:
    return F.pixel_shuffle(x, upscale_factor)


def shuffle_channel(x: Tensor, group: int, name: str | None = None) -> Tensor:
    return F.channel_shuffle(x, group)


def affine_channel(
    x: Tensor,
    scale: Tensor = None,
    bias: Tensor = None,
    data_layout: str = "NCHW",
    name: str | None = None,
    act: str | None = None,
) -> Tensor:
    shape = [-1, *[1] * (x.ndim - 2)] if data_layout == "NCHW" else [-1]
    return activate(x * scale.reshape(shape) + bias.reshape(shape), act)


def affine_grid(theta: Tensor, out_shape: Any, name: str | None = None) -> Tensor:
    sizes = ints(out_shape)
    if min(sizes[2:], default=0) < 1:  # Paddle's kernel would divide by zero, which ends the process.
        raise ValueError(f"affine_grid needs out_shape=[N, C, H, W] with a height and a width, not {sizes}.")
    return F.affine_grid(theta, sizes)


def grid_sampler(x: Tensor, grid: Tensor, name: str | None = None) -> Tensor:
    return F.grid_sample(x, grid)


def instance_norm(
    input: Tensor, epsilon: float = 1e-5, param_attr: Any = None, bias_attr: Any = None, name: str | None = None
) -> Tensor:
    """Normalise with a new scale and bias on each call, so that they never train, as in 1.8.5's dygraph mode."""
    return InstanceNorm(input.shape[1], epsilon, param_attr, bias_attr).forward(input)


def lrn(
    input: Tensor,
    n: int = 5,
    k: float = 1.0,
    alpha: float = 1e-4,
    beta: float = 0.75,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    return F.local_response_norm(input, n, alpha * n, beta, k, data_format)  # Today's function divides alpha by n.


def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
) -> Any:
    settings = ints(anchors), class_num, conf_thresh, downsample_ratio, clip_bbox
    return paddle.vision.ops.yolo_box(x, img_size, *settings, scale_x_y=scale_x_y)


temporal_shift = F.temporal_shift
unfold = F.unfold
yolov3_loss = paddle.vision.ops.yolo_loss
