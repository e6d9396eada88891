"""Reading a whole dataset to find what would break training."""

from __future__ import annotations

import math
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import is_ragged
from paddle_readers.core.dataset import fields_of, is_ours, rows_of
from paddle_readers.core.feeds.batch import Batched
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.feeds.take import Taken
from paddle_readers.core.foreign import is_reader, is_stream
from paddle_readers.core.node import Node
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.stream import flow_of, from_flow
from paddle_readers.cost import Cost, Work
from paddle_readers.diagnose.report import FieldSummary, Problem, Report
from paddle_readers.diagnose.survey import Finding, Surveyed, as_last_problem, as_problem, with_findings
from paddle_readers.diagnose.tally import FieldTally, Inspector, Kind, Tally
from paddle_readers.errors import DataError, whole_number
from paddle_readers.loader.collators import Padded, collator_for
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.reader.adapters import from_reader
from paddle_readers.reader.protocol import Reader, read
from paddle_readers.schema import Spec
from paddle_readers.workers.cores import thread_count

MAX_UNSIZED = 1_000_000
"""How far a user's stream is read, unless ``limit`` says otherwise."""
_FEW_CLASSES = 10


def check(source: Any, limit: int | None = None) -> Report:
    """Read a dataset, stream, reader or loader's dataset (or its first ``limit`` samples), and report on it.

    The report has ``ok``, ``problems`` (each with ``index``, ``field`` and ``message``), ``warnings``, ``fields``
    and ``to_json()``, and prints as a table.

    >>> report = check([(np.zeros(2, "float32"), 0), (np.array([0, np.nan], "float32"), 1)])
    >>> report.ok, str(report.problems[0])
    (False, 'sample 1, field 0: it holds NaN. Fill the gap, or leave the sample out.')
    """
    collate_fn = None
    if isinstance(source, paddle.io.DataLoader):
        source, collate_fn = source.dataset, source.collate_fn
    if is_reader(source):
        source = from_reader(partial(_unbatched, source))
    limit = None if limit is None else whole_number("limit", limit, 1)
    if is_stream(source):
        flow = _to_survey(flow_of(source), limit)
        node: Flow | Rows = flow
        tally, findings, is_cut_short = _read_stream(flow, limit)
    else:
        node = rows = fields_of(source) if is_ours(source) else rows_of(source)
        tally, findings, is_cut_short = _read_indexable(source, rows, limit)
    specs = _specs_of(node)

    problems, cautions = [*tally.problems, *_odd_outlines(tally)], []
    first_axis = int(isinstance(node, Flow) and node.batch_size is not None)
    for place, (name, field) in enumerate(tally.fields.items()):
        may_vary = specs.get(name, Spec()).is_ragged or _is_padded(collate_fn, name, place)
        if not may_vary and (caution := _on_varying_shapes(name, field, first_axis)):
            cautions.append(caution)
            may_vary = True
        problems += _odd_kinds(name, field, first_axis, may_vary)
    problems = with_findings(problems, findings)
    if not tally.samples and not problems:
        problems.append(Problem(None, None, "There are no samples. Check the path and any filter.", "empty"))
    if is_cut_short:
        message = (
            f"It has not ended after {MAX_UNSIZED:,} samples, so it may be endless. Pass limit= to choose how many."
        )
        problems.append(Problem(None, None, message, "no end"))
    problems.sort(key=lambda problem: np.inf if problem.index is None else problem.index)
    fields = [_summary(name, field, specs.get(name, Spec())) for name, field in tally.fields.items()]
    for summary in fields:
        cautions += _cautions(summary, fields[-1], tally.fields[summary.name].has_lists and collate_fn is None)
    return Report(tally.samples, fields, problems, cautions, getattr(source, "encoding", None))


def _unbatched(reader: Reader) -> Iterator[Any]:
    """Yield a reader's samples, also if it gives them in lists, as ``batch`` does."""
    for item in read(reader):
        yield from item if isinstance(item, list) and set(map(type, item)) == {tuple} else [item]


def _read_indexable(dataset: Any, rows: Rows, limit: int | None) -> tuple[Tally, list[Finding], bool]:
    total = min(len(rows), limit or sys.maxsize)
    batches = [range(start, min(start + 32, total)) for start in range(0, total, 32)]
    return *_read(_loader(dataset, rows.cost, batch_sampler=batches), total), False


def _to_survey(flow: Flow, limit: int | None) -> Flow:
    """Return a stream in its own order and unbatched. One pass of a repeated one has all that there is to find."""
    flow = flow.reordered(lambda feed: feed.unshuffled().once() if limit is None else feed.unshuffled())
    return _to_survey(flow.feed.feed, limit) if isinstance(flow.feed, Batched) and not flow.pipeline.ops else flow


def _read_stream(flow: Flow, limit: int | None) -> tuple[Tally, list[Finding], bool]:
    """The last result says that a user's stream was given up as endless."""
    feed, total, is_users = flow.feed, flow.length, flow.feed.cost.draws_globally
    # A file ends, whatever a filter does with its rows.
    may_be_endless = limit is None and total is None and bool(feed.users_objects)
    if limit or may_be_endless:
        feed = Taken(feed, limit or MAX_UNSIZED)
    size = (
        32
        if flow.pipeline.cost.work is Work.RELEASES_GIL or flow.batch_size
        else 256
        if flow.cost.draws_globally
        else 8192
    )
    stream = from_flow(replace(flow, feed=Surveyed(feed) if is_users else feed))
    cost = flow.cost if is_users else flow.pipeline.cost
    tally, findings = _read(_loader(stream, cost, batch_size=size), feed.length if total else None)
    return tally, findings, may_be_endless and tally.samples >= MAX_UNSIZED


def _loader(dataset: Any, cost: Cost, **batching: Any) -> DataLoader:
    return DataLoader(
        dataset,
        places="cpu",
        collate_fn=Inspector(),
        num_workers=thread_count() if cost.work is not Work.LIGHT else 0,
        seed=0,
        on_error="skip",
        max_errors=2**53,
        **batching,
    )


def _read(loader: DataLoader, total: int | None) -> tuple[Tally, list[Finding]]:
    tally = Tally()
    with warnings.catch_warnings(), tqdm(desc="check", total=total, unit="sample", leave=False, delay=0.5) as bar:
        warnings.filterwarnings("ignore", "Skipped ")
        try:
            for part in loader:
                tally.merge(part)
                bar.update(tally.samples + len(loader.errors) - bar.n)
        except DataError as error:
            tally.problems.append(as_last_problem(error))
    findings = [error for error in loader.errors if isinstance(error, Finding)]
    tally.samples += len(loader.errors) - sum(finding.gap is None for finding in findings)
    tally.problems += [as_problem(error) for error in loader.errors if not isinstance(error, Finding)]
    return tally, findings


def _odd_outlines(tally: Tally) -> Iterator[Problem]:
    usual = max(tally.outlines, key=lambda outline: len(tally.outlines[outline]), default=())
    for outline, ids in tally.outlines.items():
        message = f"it has the fields {list(outline)}, but most have {list(usual)}. Give every sample the same."
        yield from (Problem(index, None, message, "other fields") for index in ids if outline != usual)


def _usual_kind(field: FieldTally, by_axes: bool = True) -> Kind:
    """Return the commonest kind; ``by_axes``, among those with the commonest dtype and number of axes."""
    sizes = {kind: sum(map(len, ids)) for kind, ids in field.kinds.items()}
    families: Counter[tuple[str, int]] = Counter()
    for (dtype, shape), size in sizes.items():
        families[dtype, len(shape)] += size * (by_axes and 0 not in shape)
    return max(sizes, key=lambda kind: (families[kind[0], len(kind[1])], sizes[kind]))


def _specs_of(node: Node) -> Mapping[Any, Spec]:
    """Return the specs, without running a user's code again unless it may have moved classes or ragged fields."""
    if not any(spec.classes or spec.is_ragged for spec in node.declared.specs.values()):
        return node.declared.specs
    try:
        return node.schema.specs
    except DataError:
        return {}


def _is_padded(collate_fn: Any, name: Any, place: int) -> bool:
    """Tell whether a loader's ``collate_fn`` may take a field of varying shape; one of the user's is trusted to."""
    collator = collator_for(collate_fn, True, {})
    if isinstance(collator, Padded) and collator.collation.fields is not None:
        return name in collator.collation.fields or place in collator.collation.fields
    return collate_fn is not None


def _on_varying_shapes(name: Any, field: FieldTally, first_axis: int) -> str | None:
    """Return a warning if no shape is the usual one, so that no sample is the odd one either."""
    counts: Counter[tuple[int, ...]] = Counter()
    for (_, shape), ids in field.kinds.items():
        counts[shape[first_axis:]] += sum(map(len, ids))
    if not is_ragged(max(counts.values()), counts.total()):
        return None
    shapes = sorted(counts, key=math.prod)
    return (
        f"Field {name!r} has {len(shapes)} shapes, from {shapes[0]} to {shapes[-1]}. To batch it, resize it, "
        "or pad it with collate_fn=pr.pad_collate."
    )


def _odd_kinds(name: Any, field: FieldTally, first_axis: int, may_vary: bool) -> Iterator[Problem]:
    usual_dtype, usual_shape = _usual_kind(field, may_vary)
    for (dtype, shape), ids in field.kinds.items():
        if may_vary and 0 in shape:  # An empty list has neither the dtype nor the inner axes of its field.
            continue
        if len(shape) != len(usual_shape) if may_vary else shape[first_axis:] != usual_shape[first_axis:]:
            cause, message = "varying shape", f"it has shape {shape}, but most have {usual_shape}. Resize or pad it."
        elif dtype != usual_dtype:
            cause, message = "varying dtype", f"it is {dtype}, but most are {usual_dtype}. Convert it with astype."
        else:
            continue
        yield from (Problem(index, name, message, cause) for index in np.concatenate(ids).tolist())


def _summary(name: Any, field: FieldTally, spec: Spec) -> FieldSummary:
    names = spec.classes or ()
    counts = sorted((field.counts or {}).items())
    are_ids = not names and len(counts) == sum(count for _, count in counts) > _FEW_CLASSES
    classes = {names[int(value)] if 0 <= value < len(names) else value: count for value, count in counts}
    low, high = field.extremes or (None, None)
    return FieldSummary(name, *_usual_kind(field), low, high, classes if classes and not are_ids else None)


def _cautions(field: FieldSummary, last: FieldSummary, has_lists: bool) -> Iterator[str]:
    named = f"Field {field.name!r}"
    is_label = field is last or str(field.name).lower() in ("label", "labels", "target", "class", "y")
    if field.dtype.startswith("float") and is_label and field.classes and len(field.classes) <= 100:
        yield f"{named} looks like class labels, but is {field.dtype}. Cross entropy needs int64."
    elif field.dtype == "float64":
        yield f"{named} is float64, but Paddle's layers are float32. Convert it with astype('float32')."
    if field.dtype == "uint8" and len(field.shape) == 3 and field.shape[2] in (1, 3, 4):
        yield f"{named} looks like a uint8 HWC image, but Paddle's layers take float32 CHW."
    if has_lists:
        yield f"{named} is a list of numbers, which collation would transpose into a tensor an item. Use np.array."
