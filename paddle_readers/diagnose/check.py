"""Reading a whole dataset to find what would break training."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.core.dataset import fields_of, is_ours, rows_of
from paddle_readers.core.foreign import is_reader, is_stream
from paddle_readers.core.node import Node
from paddle_readers.core.stream import flow_of
from paddle_readers.diagnose.batching import Batching
from paddle_readers.diagnose.masks import MaskChecks
from paddle_readers.diagnose.objects import ObjectChecks
from paddle_readers.diagnose.picture_files import PictureFiles
from paddle_readers.diagnose.reading import in_own_order, read_rows, read_stream
from paddle_readers.diagnose.report import Problem, Report
from paddle_readers.diagnose.survey import SourceFault, in_source
from paddle_readers.diagnose.tally import Inspector
from paddle_readers.diagnose.verdicts import judge_fields
from paddle_readers.errors import DataError, whole_number
from paddle_readers.reader.adapters import from_reader
from paddle_readers.reader.protocol import Reader, read
from paddle_readers.schema import Spec

MAX_UNSIZED = 1_000_000
"""How far a user's stream is read, unless ``limit`` says otherwise."""

# What loading says once, the report says in full.
_LISTED_HERE = r"(?s).*(pr\.check\(dataset\) lists all such|Other samples like it get no warning)"


def check(source: Any, limit: int | None = None) -> Report:
    """Read a dataset, stream, reader or loader's dataset (or its first ``limit`` samples), and report on it.

    The report has ``ok``, ``problems`` (each with ``index``, ``field``, ``path`` and ``message``), ``warnings``,
    ``fields`` and ``to_json()``, and prints as a table. Picture files are also compared, to find copies. Boxes,
    polygons, points and masks are compared with their picture.

    >>> import numpy as np
    >>> report = check([(np.zeros(2, "float32"), 0), (np.array([0, np.nan], "float32"), 1)])
    >>> report.ok, str(report.problems[0])
    (False, 'sample 1, field 0: it holds NaN. Fill the gap, or leave the sample out.')
    """
    batching = Batching()
    if isinstance(source, paddle.io.DataLoader):
        source, batching = source.dataset, Batching.of(source)
    if is_reader(source):
        source = from_reader(partial(_unbatched, source))
    limit = None if limit is None else whole_number("limit", limit, 1)
    findings: list[SourceFault] = []
    if is_stream(source):
        flow = in_own_order(flow_of(source), limit)
        specs, files, is_batched = _specs_of(flow), None, flow.batch_size is not None
        # A file ends, whatever a filter does with its rows.
        may_be_endless = limit is None and flow.length is None and bool(flow.feed.users_objects)
        checks = () if is_batched else (ObjectChecks(specs, None), MaskChecks(specs, None))
        inspector = Inspector(specs, batching, None, checks)
        tally, findings = read_stream(flow, MAX_UNSIZED if may_be_endless else limit, inspector)
    else:
        rows = fields_of(source) if is_ours(source) else rows_of(source)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _LISTED_HERE)
            specs, is_batched, may_be_endless = _specs_of(rows), False, False
            files, checks = PictureFiles.of(rows, specs), (ObjectChecks(specs, rows), MaskChecks(specs, rows))
            tally = read_rows(source, rows, limit, Inspector(specs, batching, files, checks))

    fields, problems, cautions = judge_fields(tally, specs, batching, is_batched=is_batched, is_all=limit is None)
    problems = in_source([*tally.problems, *problems], findings) + [finding.problem for finding in findings]
    cautions += tally.doubts.warnings(partial(in_source, findings=findings))
    if files is not None:
        copies, notes = files.judge(tally.pictures)
        problems, cautions = problems + copies, cautions + notes
    if not tally.samples and not problems:
        problems.append(Problem(None, None, "There are no samples. Check the path and any filter.", "empty"))
    if may_be_endless and tally.samples >= MAX_UNSIZED:
        message = (
            f"It has not ended after {MAX_UNSIZED:,} samples, so it may be endless. Pass limit= to choose how many."
        )
        problems.append(Problem(None, None, message, "no end"))
    problems.sort(key=lambda problem: math.inf if problem.index is None else problem.index)
    return Report(tally.samples, fields, problems, cautions, getattr(source, "encoding", None))


def _unbatched(reader: Reader) -> Iterator[Any]:
    """Yield a reader's samples, also if it gives them in lists, as ``batch`` does."""
    for item in read(reader):
        yield from item if isinstance(item, list) and set(map(type, item)) == {tuple} else [item]


def _specs_of(node: Node) -> Mapping[Any, Spec]:
    """Return the specs, without running a user's code again unless it may have moved classes, masks or lists."""
    if not any(spec.classes or spec.is_ragged or spec.role == "mask" for spec in node.declared.specs.values()):
        return node.declared.specs
    try:
        return node.schema.specs
    except DataError:
        return {}
