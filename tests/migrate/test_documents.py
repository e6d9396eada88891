import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_readers.migrate.documents import read_notebook, read_script

OLD = "import paddle\n\x0c\ns = '表\u2028'; r = paddle.batch(s, 2)  # 注释"
NEW = "import paddle\nimport paddle_readers as pr\n\x0c\ns = '表\u2028'; r = pr.batch(s, 2)  # 注释"


def notebook(*sources, **metadata):
    output = {"output_type": "stream", "name": "stdout", "text": ["import paddle.fluid as fluid 损失\n"]}
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["import paddle.fluid as fluid"]}]
    cells += [
        {"source": source, "cell_type": "code", "execution_count": 1, "metadata": {"source": 1.0}, "outputs": [output]}
        for source in sources
    ]
    return {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}


@pytest.fixture
def migrate_cells(migrated):
    def run(*sources):
        migration = migrated(json.dumps(notebook(*sources)).encode(), name="a.ipynb")
        findings = [(finding.cell, finding.line) for finding in migration.findings]
        return [cell["source"] for cell in json.loads(migration.after)["cells"][1:]], findings

    return run


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("header", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("# coding: gb18030\n", "gb18030")])
def test_a_script_keeps_its_encoding_and_line_ends(migrated, header, encoding, line_end):
    old, new = ((header + text).replace("\n", line_end).encode(encoding) for text in (OLD, NEW))
    migration = migrated(old)
    assert migration.after == new
    assert migration.complete


def test_mixed_line_ends_stay_mixed(migrated):
    assert migrated(b"import numpy as np\r\na = np.int\nb = 1\r\n").after == b"import numpy as np\r\na = int\nb = 1\r\n"


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "gb18030"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_an_encoding_that_python_would_not_read_is_kept_and_reported(migrated, mark, encoding):
    migration = migrated(mark + OLD.encode(encoding))
    assert migration.after == mark + NEW.encode(encoding)
    assert [encoding in finding.message for finding in migration.findings] == [True]


@pytest.mark.parametrize(
    ("data", "line"), [(b"import paddle.fluid as fluid\nprint 'loss'\n", 2), (b"a\0b", 1), (b"(" * 5000, 1)]
)
def test_a_script_that_does_not_parse_is_reported_and_untouched(migrated, data, line):
    migration = migrated(data)
    assert migration.after == data
    assert [(finding.kind, finding.line) for finding in migration.findings] == [("left", line)]


@given(st.binary())
def test_any_bytes_are_written_back_as_they_were(data):
    assert read_script(data).render() == data


@given(st.lists(st.text()), st.booleans())
def test_the_cells_of_a_notebook_are_found_whatever_they_hold(sources, escaped):
    document = read_notebook(json.dumps(notebook(*sources), ensure_ascii=escaped).encode())
    assert [cell.text for cell in document.cells.values()] == sources


@pytest.mark.parametrize("split", [str, lambda text: [line + "\n" for line in text.split("\n")]])
@pytest.mark.parametrize(
    "style", [{"indent": 1, "ensure_ascii": False}, {"indent": "\t", "sort_keys": True}, {"separators": (",", ":")}]
)
def test_a_notebook_keeps_its_layout_outputs_and_prose(migrated, style, split):
    old, new = (json.dumps(notebook(split(text), []), **style).replace("\n", "\r\n").encode() for text in (OLD, NEW))
    assert migrated(old, name="a.ipynb").after == new


def test_a_notebook_of_format_3_is_read(migrated):
    old = json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": ["from paddle import fluid"]}]}]})
    assert migrated(old.encode(), name="a.ipynb").after.decode() == old.replace("paddle", "paddle_readers")


def test_a_notebook_in_another_language_is_left_alone(migrated):
    data = json.dumps(notebook("x <- c(1, 2) %>% f", kernelspec={"language": "R"})).encode()
    assert migrated(data, name="a.ipynb").findings == []


@pytest.mark.parametrize("data", [b"", b'{"cells": [', b"[]", b"{}", b'{"cells": [1]}', b'{"cells": [{"source": ""}]}'])
def test_a_broken_notebook_is_reported(migrated, data):
    assert ["save it again" in finding.message for finding in migrated(data, name="a.ipynb").findings] == [True]


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\n!echo it's (so\nnp.int",
        "!unzip a.zip \\\n  -d 'data\nnp.int",
        "for i in x:\n    !ls {i}\n    np.int",
        "files = !ls 数据\nnp.ones?\nnp.int",
        "text = ('%d'\n% np.int(1))\n!ls",
        "text = '''\n!not a command\n'''\n%time x = np.int(1)",
        "%timeit -n 10 np.int(1)",
        "%%time\nnp.int",
        "pip install pillow\nnp.int",
        "    a = 1\n    np.int",
        "await f(np.int)",
    ],
)
def test_python_among_ipython_syntax_is_rewritten(migrate_cells, cell):
    assert migrate_cells("import numpy as np", cell) == (["import numpy as np", cell.replace("np.int", "int")], [])


def test_a_cell_in_another_language_is_left_alone_but_fluid_in_it_is_reported(migrate_cells):
    cells = ["%%bash\nnp.int", "%%bash\nls\npython -c 'import paddle.fluid'"]
    assert migrate_cells(*cells) == (cells, [(3, 3)])


def test_a_cell_that_does_not_parse_is_reported_while_the_rest_go_on(migrate_cells):
    cells, findings = migrate_cells("import paddle", "paddle.batch(r)\nloss is: 0.1", "paddle.batch(r, 2)")
    assert cells == ["import paddle\nimport paddle_readers as pr", "paddle.batch(r)\nloss is: 0.1", "pr.batch(r, 2)"]
    assert findings == [(3, 2)]


def test_a_cell_that_writes_a_module_gets_its_own_imports(migrate_cells):
    code = "import paddle\npaddle.batch(r, 2)"
    new = "import paddle\nimport paddle_readers as pr\npr.batch(r, 2)"
    assert migrate_cells(code, "%%writefile a.py\n" + code) == ([new, "%%writefile a.py\n" + new], [])
