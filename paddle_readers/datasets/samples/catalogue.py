"""Small datasets that need no download."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import zlib
from importlib import import_module
from pathlib import Path

from paddle_readers.errors import DataError
from paddle_readers.formats.cache.folder import cache_root

_BUNDLED_MNIST = Path(__file__).with_name("data") / "mnist-5k.json.gz"
_DRAWN = {
    "weight": "",
    "ntu": "NTU_CS.h5",
    "shapes": "",
    "reviews": "reviews.tsv",
}  # The path within the folder.


def sample_data(name: str) -> Path:
    """Return the path of a small dataset: ``"mnist"``, ``"weight"``, ``"ntu"``, ``"shapes"`` or ``"reviews"``.

    ``"mnist"`` is 5,000 real digits (LeCun, Cortes and Burges; CC BY-SA 3.0) in the course's layout. The others
    have the real layouts but are drawn by this package on first use, into its cache: they show no real people.
    ``"shapes"`` is a folder of 120 pictures of circles, rectangles and triangles, each with its LabelMe file.
    ``"reviews"`` is a ``TextList`` of 1,200 Chinese reviews, joined from model-written and model-labelled phrases.

    >>> sample_data("mnist").name
    'mnist-5k.json.gz'
    """
    if name == "mnist":
        return _BUNDLED_MNIST
    if name not in _DRAWN:
        raise DataError(f"There is no sample data called {name!r}. The names are {['mnist', *_DRAWN]}.")
    print(f"The {name} sample is drawn by paddle_readers; it is not real data.", file=sys.stderr)
    try:
        folder = _drawn(name, cache_root())
    except OSError:  # The cache warns of itself when a dataset needs it.
        folder = _drawn(name, Path(tempfile.mkdtemp(prefix="paddle-readers-")))
    return folder / _DRAWN[name]


def _drawn(name: str, root: Path) -> Path:
    code = Path(__file__).with_name(f"{name}.py").read_bytes()  # Other code may draw other data.
    folder = root / f"drawn-{name}-{zlib.crc32(code):08x}"
    if folder.is_dir():
        return folder
    root.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=root, suffix=".partial"))
    try:
        import_module(f"{__package__}.{name}").draw(partial)
        os.rename(partial, folder)
    except OSError:
        if not folder.is_dir():  # Otherwise another process was faster.
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder
