"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = {str(page.relative_to(ROOT)): page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if "```python" in text])
def test_a_pages_examples_run_in_order(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```", TEXTS[name], re.DOTALL | re.MULTILINE):
        lines_before = "\n" * TEXTS[name].count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], str(PAGES[name]), "exec"), names)


def anchors(text):
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    prose = re.sub(r"```.*?```", "", TEXTS[name], flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), anchor


def test_every_notebook_installs_in_the_same_way():
    assert len({nbformat.read(notebook, as_version=4).cells[0].source for notebook in NOTEBOOKS}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebook_runs_outside_the_checkout_shows_a_picture_and_saves_weights(notebook, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    document = nbformat.read(notebook, as_version=4)
    nbclient.NotebookClient(document, timeout=500, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("image/png" in output.get("data", {}) for cell in document.cells for output in cell.get("outputs", []))
    assert "migrate" in notebook.name or any(tmp_path.rglob("*.pdparams"))
