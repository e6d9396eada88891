"""`fluid.nets`: common groups of layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.fluid._static.convolutions import conv2d
from paddle_readers.fluid._static.dispatch import LAYERS
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.layers import fc
from paddle_readers.fluid._static.norms import batch_norm


def simple_img_conv_pool(
    input: Variable,
    num_filters: int,
    filter_size: Any,
    pool_size: Any,
    pool_stride: Any,
    pool_padding: Any = 0,
    pool_type: str = "max",
    global_pooling: bool = False,
    conv_stride: Any = 1,
    conv_padding: Any = 0,
    conv_dilation: Any = 1,
    conv_groups: int = 1,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    use_cudnn: bool = True,
) -> Any:
    window = filter_size, conv_stride, conv_padding, conv_dilation, conv_groups
    features = conv2d(input, num_filters, *window, param_attr, bias_attr, use_cudnn, act)
    return LAYERS["pool2d"](features, pool_size, pool_type, pool_stride, pool_padding, global_pooling)


def img_conv_group(
    input: Variable,
    conv_num_filter: Sequence[int],
    pool_size: Any,
    conv_padding: Any = 1,
    conv_filter_size: Any = 3,
    conv_act: str | None = None,
    param_attr: Any = None,
    conv_with_batchnorm: Any = False,
    conv_batchnorm_drop_rate: Any = 0.0,
    pool_stride: Any = 1,
    pool_type: str = "max",
    use_cudnn: bool = True,
) -> Any:
    """Stack convolutions and pool; a setting that is a list has a value for each convolution."""
    settings = conv_filter_size, conv_padding, param_attr, conv_with_batchnorm, conv_batchnorm_drop_rate
    lists = [value if isinstance(value, list | tuple) else [value] * len(conv_num_filter) for value in settings]
    for filters, size, padding, attr, normalises, drop_rate in zip(conv_num_filter, *lists, strict=True):
        input = conv2d(input, filters, size, padding=padding, param_attr=attr, act=None if normalises else conv_act)
        if normalises:
            input = batch_norm(input, conv_act)
            input = LAYERS["dropout"](input, drop_rate) if drop_rate else input
    return LAYERS["pool2d"](input, pool_size, pool_type, pool_stride)


def scaled_dot_product_attention(
    queries: Variable, keys: Variable, values: Variable, num_heads: int = 1, dropout_rate: float = 0.0
) -> Any:
    """Attend over inputs of shape [batch, steps, width]; with several heads, each input is projected first."""
    reshape, transpose, matmul = LAYERS["reshape"], LAYERS["transpose"], LAYERS["matmul"]

    def heads(x: Variable) -> Any:
        x = x if num_heads == 1 else fc(x, x.shape[-1], num_flatten_dims=2)
        return transpose(reshape(x, [0, 0, num_heads, x.shape[-1] // num_heads]), [0, 2, 1, 3])

    scores = matmul(heads(queries), heads(keys), transpose_y=True, alpha=(keys.shape[-1] // num_heads) ** -0.5)
    weights = LAYERS["softmax"](scores)
    weights = LAYERS["dropout"](weights, dropout_rate) if dropout_rate else weights
    return reshape(transpose(matmul(weights, heads(values)), [0, 2, 1, 3]), [0, 0, values.shape[-1]])


def glu(input: Variable, dim: int = -1) -> Any:
    """Gate the first half of an axis by the second."""
    values, gates = LAYERS["split"](input, 2, dim)
    return LAYERS["elementwise_mul"](values, LAYERS["sigmoid"](gates))
