import io
import sys

import nbclient
import nbformat
import pytest

from paddle_readers.progress import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("kind", "is_shown"), [(Terminal, True), (io.StringIO, False)])
def test_a_bar_is_shown_only_in_a_terminal(monkeypatch, kind, is_shown):
    monkeypatch.setattr(sys, "stderr", output := kind())
    with progress_bar("Counting", 3, "sheep") as bar:
        bar.update(3)
    assert "3/3" in output.getvalue() if is_shown else output.getvalue() == ""


@pytest.mark.slow
def test_a_bar_is_shown_in_a_notebook(tmp_path):
    source = "from paddle_readers.progress import progress_bar\nprogress_bar('Counting', 3, 'sheep').close()"
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbclient.NotebookClient(document, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    assert "Counting" in "".join(output.get("text", "") for output in document.cells[0].outputs)
