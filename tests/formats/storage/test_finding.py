import sys

import pytest

import paddle_readers as pr
from paddle_readers.formats.storage import find_files

NAMES = ["b.csv", "a.csv.gz", "sub/c.CSV", "README.md", ".ipynb_checkpoints/a.csv", "__MACOSX/a.csv", "._a.csv"]


@pytest.fixture
def folder(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def names(paths):
    return [path.name for path in paths]


def test_a_folder_gives_its_files_of_the_wanted_kind_without_clutter(folder):
    assert names(find_files(folder, [".csv"])) == ["a.csv.gz", "b.csv", "c.CSV"]
    assert names(find_files(folder, [".bin"])) == ["README.md", "a.csv.gz", "b.csv", "c.CSV"]


def test_a_list_keeps_its_order_and_may_hold_globs(folder):
    assert names(find_files([folder / "README.md", str(folder / "*.csv*")])) == ["README.md", "a.csv.gz", "b.csv"]


def test_a_recursive_glob_leaves_out_clutter(folder):
    assert names(find_files(folder / "**" / "[ab].csv")) == ["b.csv"]


def test_a_glob_on_disk_ignores_case_only_on_windows(folder):
    assert names(find_files(folder / "**" / "*.csv")) == ["b.csv", "c.CSV"][: 2 if sys.platform == "win32" else 1]


def test_a_name_with_brackets_is_not_a_glob(tmp_path):
    (tmp_path / "a[1].csv").touch()
    assert names(find_files(tmp_path / "a[1].csv")) == ["a[1].csv"]


@pytest.mark.parametrize("name", ["gone.csv", "*.csv", ""])
def test_finding_nothing_is_an_error(tmp_path, name):
    with pytest.raises(FileNotFoundError):
        find_files(tmp_path / name)


@pytest.mark.parametrize("files", [[], None, [3]])
def test_other_things_than_paths_are_refused(files):
    with pytest.raises(pr.DataError, match="a path, a folder, a glob"):
        find_files(files)
