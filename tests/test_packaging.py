"""A wheel and a git URL each run the demo outside the checkout, and the installer leaves other packages alone."""

import os
import shutil
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import nbformat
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


class Environment:
    """A virtual environment that borrows every package of this one but OpenCV and ours, to spare the downloads."""

    def __init__(self, folder):
        venv.create(folder / "venv", symlinks=True)
        self.folder, self.borrowed = folder, folder / "borrowed"
        self.borrowed.mkdir()  # It lies outside the environment, where pip removes nothing.
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if not any(word in entry.name for word in ("cv2", "opencv", "paddle_readers")):
                (self.borrowed / entry.name).symlink_to(entry)
        [self.site] = folder.glob("venv/lib/*/site-packages")
        (self.site / "borrowed.pth").write_text(os.fspath(self.borrowed), encoding="utf-8")

    def python(self, *arguments):
        python = self.folder / "venv" / "bin" / "python"
        return succeed([python, *arguments], cwd=self.folder, env={**os.environ, "PYTHONPATH": ""})

    def installed(self):
        return {package.name for package in metadata.distributions(path=[os.fspath(self.site)])}

    def files_of_cv2(self):
        return {path: (path.stat().st_size, path.stat().st_ctime_ns) for path in self.site.glob("cv2/**/*")}


@pytest.fixture
def environment(tmp_path):
    if os.name == "nt":
        pytest.skip("needs symbolic links")
    return Environment(tmp_path)


def test_a_notebook_installs_the_wheel_and_leaves_another_opencv_alone(source, environment):
    environment.python("-m", "pip", "install", "--no-deps", "--no-compile", "opencv-python<4.12")
    before = environment.files_of_cv2()
    first_cell = nbformat.read(ROOT / "notebooks" / "1-mnist.ipynb", as_version=4).cells[0].source
    environment.python("-c", first_cell.replace('".."', repr(os.fspath(as_wheel(source)))) + "\nimport paddle_readers")
    assert environment.installed() == {"opencv-python", "paddle-readers"}
    assert before and environment.files_of_cv2() == before


def test_the_installer_of_a_folder_brings_an_opencv_where_there_is_none(source, environment):
    (environment.site / "cv2").mkdir()  # What uninstalling one may leave.
    environment.python(source / "paddle_readers" / "install")
    assert environment.installed() == {"opencv-python-headless", "paddle-readers"}
    environment.python("-c", "import paddle_readers.formats.pictures.decoding")


def test_the_installer_says_what_it_needs_when_the_project_is_not_around_it(source):
    (source / "pyproject.toml").unlink()
    done = run([sys.executable, source / "paddle_readers" / "install"])
    assert done.returncode == 1 and "neither the project's folder" in done.stderr
