"""Install paddle_readers with pip, and keep the Paddle, numpy and OpenCV that are installed already.

Run it as `python SOURCE/paddle_readers/install`, where SOURCE is the project's folder or its wheel.
"""

# This runs before anything is installed, so it uses the standard library alone.
from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path


def pip(*arguments: str | Path) -> None:
    if status := subprocess.call([sys.executable, "-m", "pip", *arguments]):
        sys.exit(status)


def has_module(name: str) -> bool:
    spec = find_spec(name)
    return spec is not None and spec.origin is not None  # An uninstalled package may leave a bare folder behind.


def requirements(wheel: Path) -> list[str]:
    """Return what to ask pip for: the wheel's requirements, fitted to what is installed."""
    [package] = metadata.distributions(path=[str(wheel)])
    declared = package.requires or []
    wanted = [line for line in declared if "extra ==" not in line]
    if not has_module("paddle"):
        wanted += [line.partition(";")[0] for line in declared if 'extra == "cpu"' in line]
    if has_module("cv2"):  # OpenCV's four builds all write this module, and pip lets one overwrite another.
        wanted = [line for line in wanted if not line.startswith("opencv")]
    if has_module("numpy"):
        numpy = metadata.version("numpy")
        wanted.append(f"numpy=={numpy}")
        if numpy.startswith("1."):  # Later releases of pyarrow need numpy 2, and do not tell pip.
            wanted.append("pyarrow<26")
    return wanted


def main() -> None:
    argparse.ArgumentParser(prog="python SOURCE/paddle_readers/install", description=__doc__).parse_args()
    source = Path(__file__).resolve().parents[2]
    if not source.is_file() and not (source / "pyproject.toml").exists():
        sys.exit(f"{source} is neither the project's folder, which holds pyproject.toml, nor its wheel.")
    with tempfile.TemporaryDirectory() as folder:
        pip("wheel", "--quiet", "--no-deps", "--wheel-dir", folder, source)
        [wheel] = Path(folder).glob("*.whl")
        # The package comes last, so that a failed run does not leave it installed without its requirements.
        pip("install", *requirements(wheel))
        pip("install", "--no-deps", "--force-reinstall", wheel)


if __name__ == "__main__":
    main()
