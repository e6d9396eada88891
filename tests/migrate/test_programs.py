"""Programs in the style of the courses migrate with no edit, and then learn as they did on Paddle 1.8.5."""

import json
import runpy
from pathlib import Path

import nbclient
import nbformat
import pytest

from paddle_readers import fluid
from paddle_readers.migrate import command
from tests.migrate.record import PROGRAMS, figures, provide_digits

RECORDED = json.loads((PROGRAMS / "recorded.json").read_text())
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_course_folder(tmp_path, monkeypatch):
    provide_digits(tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_learns_as_recorded(name, output):
    printed, recorded = figures(output), RECORDED[name]
    assert printed["loss"] == pytest.approx(recorded["loss"], abs=2e-3)
    assert printed["accuracy"] == pytest.approx(recorded["accuracy"], abs=0.01)
    assert printed["accuracy"][0] > 0.8


@pytest.mark.parametrize(("name", "loaders"), [("helper", 0), ("stacking", 2), ("asynchronous", 1)])
def test_a_migrated_script_trains_as_it_did(name, loaders, capsys):
    script = Path("train.py")
    script.write_bytes((PROGRAMS / f"{name}.py.txt").read_bytes())
    assert command.run([script], write=True, output=None, as_json=False) == 0
    assert script.read_bytes().count(b"pr.DataLoader(") == loaders
    runpy.run_path("train.py")
    assert_learns_as_recorded(name, capsys.readouterr().out)


@pytest.mark.parametrize("name", ["static_feeder", "static_resumed", "static_sequences"])
def test_a_migrated_static_program_trains_saves_and_predicts_as_it_did(name, capsys):
    Path("train.py").write_bytes((PROGRAMS / f"{name}.py.txt").read_bytes())
    assert command.run([Path("train.py")], write=True, output=None, as_json=False) == 0
    with (
        fluid.program_guard(fluid.Program(), fluid.Program()),
        fluid.unique_name.guard(),
        fluid.scope_guard(fluid.Scope()),
    ):
        runpy.run_path("train.py")
    assert_learns_as_recorded(name, capsys.readouterr().out)


def test_a_migrated_notebook_is_valid_and_trains_as_it_did():
    sources = (PROGRAMS / "asynchronous.py.txt").read_text(encoding="utf-8").split("\n# %%\n")
    cells = [nbformat.v4.new_code_cell(source) for source in ["%precision 3", *sources[:-1], "%%time\n" + sources[-1]]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "train.ipynb")
    assert command.run([Path("train.ipynb")], write=True, output=None, as_json=False) == 0
    notebook = nbformat.read("train.ipynb", as_version=4)
    nbformat.validate(notebook)
    nbclient.execute(notebook)
    assert_learns_as_recorded("asynchronous", "".join(output.get("text", "") for output in notebook.cells[-1].outputs))
