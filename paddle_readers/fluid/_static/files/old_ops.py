"""One op of a model that Paddle 1.8 saved. Its translation must account for each of its inputs and attributes."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.files.tensors import DTYPES
from paddle_readers.fluid._static.graph import Block, Variable

# The field that holds an attribute's value, by the number of its type.
_FIELDS = dict(enumerate(["i", "f", "s", "ints", "floats", "strings", "b", "bools", "block_idx", "l"])) | {11: "longs"}

# Early releases stored these as integers, which today's functions refuse.
_FLAGS = """is_test use_global_stats global_pooling ceil_mode exclusive keep_dim transpose_X transpose_Y
    bias_after_scale align_corners soft_label reverse descending is_reverse"""

# Attributes that change no result of inference: notes, choices of kernel, and settings for gradients.
_HARMLESS = """op_role op_role_var op_namescope op_callstack op_device with_quant_attr name is_test force_cpu inplace
    @ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@ use_cudnn use_mkldnn use_addto exhaustive_search workspace_size_MB
    x_data_format y_data_format infer_flags in_dtype numeric_stable_mode seed fix_seed fuse_brelu_threshold
    is_sparse grad_inplace remote_prefetch trainer_id height_sections epmap table_names entry entry_config slot
    table_class"""

# Attributes that change no result while they have this value. Fusion, quantisation and Paddle 2 give them others.
_NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(["fuse_relu", "fuse_brelu", "fuse_with_relu", "fuse_relu_before_depthwise_conv"], False),
    **dict.fromkeys(["fuse_eltwise", "fuse_residual_connection", "use_quantizer", "force_fp32_output"], False),
    **dict.fromkeys(["is_distributed", "trainable_statistics"], False),
    **dict.fromkeys(["Scale_in", "Scale_out", "Scale_in_eltwise", "Scale_x", "Scale_y", "scale_x", "scale_out"], 1),
    **dict.fromkeys(["fuse_alpha", "fuse_beta", "diag_num", "diag_step"], 0),
    **{f"fused_{step}_{slot}": [] for step in ("reshape", "transpose") for slot in ("X", "Y", "Out")},
    "Scale_weights": [1],
    "scale_y": [1],
    "diag_val": 1,
    "head_number": 1,
    "fuse_activation": "",
    "mkldnn_data_type": "float32",
    "output_padding": [],
    "place_type": -1,
}

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "activation": [None, "sigmoid", "tanh", "relu"].__getitem__,
    "dtype": DTYPES.__getitem__,
    "flag": bool,
    "layout": lambda layout: "NCHW" if layout in (None, "AnyLayout") else layout,
    "lower": str.lower,
    "unset": lambda value: None if not isinstance(value, Variable) and value in (-1, []) else value,
}


@dataclass
class Call:
    operation: str
    arguments: dict[str, Any]
    outputs: list[Variable]


class OldOp:
    def __init__(self, message: Any, block: Block) -> None:
        self.type: str = message.type
        self._block = block
        self._inputs = {slot.parameter: list(slot.arguments) for slot in message.inputs if slot.arguments}
        self._outputs = {slot.parameter: list(slot.arguments) for slot in message.outputs}
        self._attributes = {attribute.name: attribute for attribute in message.attrs}
        self._left = {*self._inputs, *self._attributes}

    def take(self, sources: str, default: Any = None) -> Any:
        """Give the first that the op has of some inputs and attributes, as in `Shape|ShapeTensor*|shape`.

        An input is one variable or, with a star, a list.
        """
        self._left -= set(sources.replace("*", "").split("|"))
        for source in sources.split("|"):
            if names := self._inputs.get(source.removesuffix("*")):
                variables = list(map(self._block.var, names))
                if not source.endswith("*") and len(variables) > 1:
                    raise self.refusal(f"{len(variables)} inputs as {source}")
                return variables if source.endswith("*") else variables[0]
            if source in self._attributes:
                return self._value(source)
        return default

    def arguments(self, text: str) -> dict[str, Any]:
        """Give the arguments that the words of a text describe.

        `key=sources` takes a value, and `key` is short for `key=key`. What the op lacks is left to the operation's
        default or, after a `?`, is None. A final `:name` applies one of `_CONVERSIONS`. Two kinds of word give no
        argument: `name==1,2` accepts an attribute only with one of these values, and `~name` with any.
        """
        arguments = {}
        for word in text.split():
            if word.startswith("~"):
                self.take(word[1:])
            elif "==" in word:
                name, allowed = word.split("==")
                self.require(name, *json.loads(f"[{allowed}]"))
            else:
                pair, _, conversion = word.partition(":")
                names = pair.removesuffix("?").split("=")
                if (value := self.take(names[-1])) is not None or pair.endswith("?"):
                    arguments[names[0]] = _CONVERSIONS[conversion](value) if conversion else value
        return arguments

    def require(self, name: str, *allowed: Any) -> None:
        if (value := self.take(name, allowed[0])) not in allowed:
            raise self.refusal(f"{name}={value!r}")

    def outputs(self, slots: str) -> list[Variable]:
        return [self._block.var(name) for slot in slots.split() for name in self._outputs[slot]]

    def refuse_what_is_left(self) -> None:
        for name in sorted(self._left.difference(_HARMLESS.split())):
            if name in self._inputs:
                raise self.refusal(f"the input {name}")
            if name not in _NEUTRAL or self._value(name) != _NEUTRAL[name]:
                raise self.refusal(f"{name}={self._value(name)!r}")

    def refusal(self, feature: str) -> DataError:
        made = [name for names in self._outputs.values() for name in names]
        return DataError(f"the op {self.type!r} with {feature}, which makes {made}, is not supported.")

    def _value(self, name: str) -> Any:
        attribute = self._attributes[name]
        if attribute.type not in _FIELDS:
            raise self.refusal(f"an attribute {name} of a type that Paddle 1.8 does not have")
        value = getattr(attribute, _FIELDS[attribute.type])
        if name in _FLAGS.split():
            return bool(value)
        return value if isinstance(value, int | float | str) else list(value)
