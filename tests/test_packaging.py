"""A wheel and a git URL each install outside the checkout and run the demo."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import run

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
pytestmark = pytest.mark.slow


def succeed(command, **options):
    done = run(command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy, since building leaves files behind."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "paddle_readers", copy / "paddle_readers", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE", "NOTICE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def as_wheel(source):
    succeed([*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent, source])
    return next(source.parent.glob("*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    for arguments in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test"]):
        succeed(["git", *arguments], cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_trains(package, source, tmp_path):
    site = tmp_path / "site"
    succeed([*PIP, "install", "--no-deps", "--target", site, package(source)])
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": os.fspath(site)}}
    where = succeed([sys.executable, "-c", "import paddle_readers as pr; print(pr.sample_data('mnist'))"], **options)
    assert site in Path(where.strip()).parents
    assert (site / "paddle_readers" / "py.typed").exists()
    command = shutil.which(
        "paddle-readers", path=os.pathsep.join([os.fspath(site / "bin"), os.fspath(site / "Scripts")])
    )
    assert succeed([command, "train", "mnist", "--epochs", "1"], **options).startswith("test accuracy: 9")
