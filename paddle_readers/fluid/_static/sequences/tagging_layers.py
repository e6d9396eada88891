"""The layers that train, decode and score a tag for each step (CRF), or a shorter transcript (CTC).

Each takes sequences, or a padded batch together with its lengths.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.fluid._static.graph import Variable, main_program
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.recording import layer_name, parameter, record
from paddle_readers.fluid._static.sequences.layers import steps
from paddle_readers.fluid._static.sequences.tagging import SCHEMES


def linear_chain_crf(input: Variable, label: Variable, param_attr: Any = None, length: Variable | None = None) -> Any:
    """Give the negative log-likelihood of each sequence's tags."""
    tags, prefix = input.shape[-1], layer_name("linear_chain_crf")
    transition = parameter(prefix, param_attr, [tags + 2, tags], input.dtype)
    arguments = {"x": input, "transition": transition, "label": label, "length": length}
    return record("linear_chain_crf", arguments, prefix, Result((-1, 1), input.dtype))


def crf_decoding(
    input: Variable, param_attr: Any, label: Variable | None = None, length: Variable | None = None
) -> Any:
    """Give each step's best tag or, with `label`, whether that is the right one."""
    block = main_program().global_block()
    if not block.has_var(param_attr.name):
        raise ValueError(
            f"crf_decoding uses the parameter of linear_chain_crf, and the program has none named {param_attr.name!r}: "
            "give both layers a ParamAttr of one name."
        )
    arguments = {"x": input, "transition": block.var(param_attr.name), "label": label, "length": length}
    result = steps([1], "int64") if length is None else Result(input.shape[:2], "int64")
    return record("crf_decoding", arguments, results=result)


def chunk_eval(
    input: Variable,
    label: Variable,
    chunk_scheme: str,
    num_chunk_types: int,
    excluded_chunk_types: Sequence[int] | None = None,
    seq_length: Variable | None = None,
) -> Any:
    """Give the precision, the recall and F1, and the numbers of inferred, labelled and correct chunks."""
    if chunk_scheme not in SCHEMES:
        raise ValueError(f"chunk_scheme must be one of {', '.join(SCHEMES)}, not {chunk_scheme!r}.")
    settings = {"scheme": chunk_scheme, "type_count": num_chunk_types, "excluded": list(excluded_chunk_types or ())}
    results = tuple(Result((1,), dtype) for dtype in ["float32"] * 3 + ["int64"] * 3)
    return record("chunk_eval", {"x": input, "label": label, "length": seq_length, **settings}, results=results)


def _pair(input: Variable, label: Variable, length: Variable | None, label_length: Variable | None) -> dict[str, Any]:
    if (length is None) != (label_length is None):
        raise ValueError("A padded batch needs both input_length and label_length.")
    return {"x": input, "label": label, "length": length, "label_length": label_length}


def warpctc(
    input: Variable,
    label: Variable,
    blank: int = 0,
    norm_by_times: bool = False,
    input_length: Variable | None = None,
    label_length: Variable | None = None,
) -> Any:
    """Give each sequence's CTC loss, from logits."""
    arguments = _pair(input, label, input_length, label_length) | {"blank": blank, "norm_by_times": norm_by_times}
    return record("warpctc", arguments, results=Result((-1, 1), input.dtype))


def ctc_greedy_decoder(
    input: Variable, blank: int, input_length: Variable | None = None, padding_value: int = 0, name: str | None = None
) -> Any:
    """Give the transcripts; for a padded batch, padded and with their lengths."""
    padded = Result(input.shape[:2], "int64"), Result((-1, 1), "int64")
    arguments = {"x": input, "blank": blank, "length": input_length, "padding_value": padding_value}
    prefix = layer_name("ctc_greedy_decoder", name)
    return record("ctc_greedy_decoder", arguments, prefix, steps([1], "int64") if input_length is None else padded)


def edit_distance(
    input: Variable,
    label: Variable,
    normalized: bool = True,
    ignored_tokens: Sequence[int] | None = None,
    input_length: Variable | None = None,
    label_length: Variable | None = None,
) -> Any:
    """Give each pair's distance, and the number of pairs."""
    settings = {"normalized": normalized, "ignored": list(ignored_tokens or ())}
    results = Result((-1, 1), "float32"), Result((1,), "int64")
    return record("edit_distance", _pair(input, label, input_length, label_length) | settings, results=results)
