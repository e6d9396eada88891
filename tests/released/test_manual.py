"""The examples in the manual of release 0.1.0 still run, and their own assertions hold."""

import runpy
from pathlib import Path

import pytest

PAGES = sorted(Path(__file__).with_name("manual").glob("*.py.txt"))


def test_no_page_is_missing():
    assert len(PAGES) == 11


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_released_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(page), run_name="__main__")
    assert "pr" in names or "fluid" in names
