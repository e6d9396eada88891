"""Reading a whole dataset to find what would break training."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from paddle_readers._paddle import paddle
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.foreign import defines, is_indexable
from paddle_readers.core.sources import ReaderSource, Source, Taken
from paddle_readers.core.stream import IterableDataset
from paddle_readers.datasets.generator_sources import Batched
from paddle_readers.diagnose.report import FieldSummary, Problem, Report
from paddle_readers.diagnose.survey import Finding, Surveyed, as_last_problem, as_problem, with_findings
from paddle_readers.diagnose.tally import FieldTally, Inspector, Tally
from paddle_readers.errors import DataError, whole_number
from paddle_readers.loader.arguments import is_ours, is_stream, length_of
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.reader.adapters import from_reader
from paddle_readers.reader.protocol import Reader, read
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
    if isinstance(source, paddle.io.DataLoader):
        source = source.dataset
    if callable(source) and not is_indexable(source) and not defines(source, "__iter__"):
        source = from_reader(partial(_unbatched, source))
    limit = None if limit is None else whole_number("limit", limit, 1)
    loader, total = _stream_loader(source, limit) if is_stream(source) else _indexed_loader(source, limit)
    tally, findings = _read(loader, total)

    problems = [*tally.problems, *_odd_outlines(tally)]
    is_batched = isinstance(loader.dataset, IterableDataset) and loader.dataset._source.is_batched
    for name, field in tally.fields.items():
        problems += _odd_kinds(name, field, first_axis=int(is_batched))
    problems = with_findings(problems, findings)
    if not tally.samples and not problems:
        problems.append(Problem(None, None, "There are no samples. Check the path and any filter.", "empty"))
    if limit is None and total is None and loader.dataset._source.users_code and tally.samples >= MAX_UNSIZED:
        message = (
            f"It has not ended after {MAX_UNSIZED:,} samples, so it may be endless. Pass limit= to choose how many."
        )
        problems.append(Problem(None, None, message, "no end"))
    problems.sort(key=lambda problem: np.inf if problem.index is None else problem.index)
    fields = [_summary(name, field, source) for name, field in tally.fields.items()]
    cautions = [caution for field in fields for caution in _cautions(field, tally.fields[field.name], fields[-1])]
    return Report(tally.samples, fields, problems, cautions, getattr(source, "encoding", None))


def _unbatched(reader: Reader) -> Iterator[Any]:
    """Yield a reader's samples, also if it gives them in lists, as ``batch`` does."""
    for item in read(reader):
        yield from item if isinstance(item, list) and set(map(type, item)) == {tuple} else [item]


def _indexed_loader(dataset: Any, limit: int | None) -> tuple[DataLoader, int]:
    total = min(length_of(dataset), limit or sys.maxsize)
    batches = [range(start, min(start + 32, total)) for start in range(0, total, 32)]
    return _loader(dataset, not is_ours(dataset), batch_sampler=batches), total


def _stream_loader(stream: Any, limit: int | None) -> tuple[DataLoader, int | None]:
    is_foreign = not is_ours(stream)
    if is_foreign:
        stream = IterableDataset(ReaderSource(partial(iter, stream)))
    source: Source = stream._source.unshuffled()
    while source.endless and limit is None and hasattr(source, "source"):
        source = source.source  # One pass of a repeated stream has all that there is to find.
    if isinstance(source, Batched) and not stream._steps:
        return _stream_loader(source.stream, limit)
    total = source.length
    if limit or (source.users_code and total is None):
        source = Taken(source, limit or MAX_UNSIZED)
    if source.users_code:
        source = Surveyed(source)
    size = 32 if stream._threaded or source.is_batched else 256 if stream._users_code else 8192
    return _loader(stream._with(_source=source), is_foreign, batch_size=size), source.length if total else None


def _loader(dataset: Any, is_foreign: bool, **batching: Any) -> DataLoader:
    gains = not is_ours(dataset) or dataset._users_code or dataset._threaded
    return DataLoader(
        dataset,
        places="cpu",
        collate_fn=Inspector(is_foreign),
        num_workers=thread_count() if gains else 0,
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


def _usual_kind(field: FieldTally) -> tuple[str, tuple[int, ...]]:
    return max(field.kinds, key=lambda kind: sum(map(len, field.kinds[kind])))


def _odd_kinds(name: Any, field: FieldTally, first_axis: int) -> Iterator[Problem]:
    usual_dtype, usual_shape = _usual_kind(field)
    for (dtype, shape), ids in field.kinds.items():
        if shape[first_axis:] != usual_shape[first_axis:]:
            cause, message = "varying shape", f"it has shape {shape}, but most have {usual_shape}. Resize or pad it."
        elif dtype != usual_dtype:
            cause, message = "varying dtype", f"it is {dtype}, but most are {usual_dtype}. Convert it with astype."
        else:
            continue
        yield from (Problem(index, name, message, cause) for index in np.concatenate(ids).tolist())


def _summary(name: Any, field: FieldTally, source: Any) -> FieldSummary:
    declared = source._fields.get(name) if isinstance(source, Dataset) else None
    names = getattr(declared and declared.decoder, "classes", None) or ()
    if not names and name == "label" and isinstance(source, Dataset):
        names = getattr(source, "classes", None) or ()
    counts = sorted((field.counts or {}).items())
    are_ids = not names and len(counts) == sum(count for _, count in counts) > _FEW_CLASSES
    classes = {names[int(value)] if 0 <= value < len(names) else value: count for value, count in counts}
    low, high = field.extremes or (None, None)
    return FieldSummary(name, *_usual_kind(field), low, high, classes if classes and not are_ids else None)


def _cautions(field: FieldSummary, tally: FieldTally, last: FieldSummary) -> Iterator[str]:
    named = f"Field {field.name!r}"
    is_label = field is last or str(field.name).lower() in ("label", "labels", "target", "class", "y")
    if field.dtype.startswith("float") and is_label and field.classes and len(field.classes) <= 100:
        yield f"{named} looks like class labels, but is {field.dtype}. Cross entropy needs int64."
    elif field.dtype == "float64":
        yield f"{named} is float64, but Paddle's layers are float32. Convert it with astype('float32')."
    if field.dtype == "uint8" and len(field.shape) == 3 and field.shape[2] in (1, 3, 4):
        yield f"{named} looks like a uint8 HWC image, but Paddle's layers take float32 CHW."
    if tally.has_lists:
        yield f"{named} is a list of numbers, which collation would transpose into a tensor an item. Use np.array."
