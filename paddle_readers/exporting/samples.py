"""Writing each sample of an export, and stopping at bad ones."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.exporting.names import stems_for
from paddle_readers.exporting.originals import Originals
from paddle_readers.exporting.pictures import ExportedPicture, copy_picture
from paddle_readers.exporting.suite import Entry, Suite
from paddle_readers.progress import progress_bar
from paddle_readers.workers.cores import thread_count
from paddle_readers.workers.prefetch import ahead

_MOST_NAMED = 5


def write_samples(originals: Originals, suite: Suite[Entry], folder: Path) -> tuple[list[Entry], list[str]]:
    """Return the suite's entry for each sample, and notes on the pictures that are not plain copies."""
    paths = [sample.path for sample in originals.samples]
    stems, threads = stems_for(paths), thread_count()

    def write(row: int) -> tuple[ExportedPicture, Entry] | SampleError:
        sample = originals.samples[row]
        try:
            copy = copy_picture(sample.raw(sample.home.pictures), stems[row], folder)
            return copy, suite.entry(row, copy, folder)
        except (DataError, OSError) as cause:
            if isinstance(cause, OSError) and Path(cause.filename or folder).is_relative_to(folder):
                raise  # Such as a full disk, for which no sample is to blame.
            error = blame(cause, row)
            error.origin = sample.home.pictures.column.origin(sample.row)
            return error

    results: list[tuple[ExportedPicture, Entry]] = []
    errors: list[SampleError] = []
    with (
        ThreadPoolExecutor(threads, "paddle-readers-export") as pool,
        progress_bar("export", len(paths), "picture") as bar,
    ):
        for job in ahead((pool.submit(write, row) for row in range(len(paths))), 2 * threads):
            result: Any = job.result()
            (errors if isinstance(result, SampleError) else results).append(result)
            bar.update()
            if len(errors) == _MOST_NAMED:
                break
    if errors:
        ending = "Nothing was written. pr.check(dataset), or paddle-readers check, lists every bad sample."
        errors[0].reason = "\n".join([errors[0].reason, *map(str, errors[1:]), ending])
        raise errors[0]
    return [entry for _, entry in results], _notes(paths, [copy for copy, _ in results])


def _notes(paths: Sequence[str], copies: Sequence[ExportedPicture]) -> list[str]:
    pairs = list(zip(paths, copies, strict=True))
    changes = {
        "saved anew, upright and in a format that OpenCV reads": [pair for pair in pairs if pair[1].is_encoded],
        "renamed, since the suites need different names without spaces": [
            (path, copy) for path, copy in pairs if Path(path).stem != Path(copy.name).stem
        ],
    }
    return [
        f"{len(found):,} picture(s) were {change}, such as {found[0][0]} as images/{found[0][1].name}."
        for change, found in changes.items()
        if found
    ]
