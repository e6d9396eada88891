"""Arrow and the row-by-row reader must agree on every input, wherever blocks end."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv import reader
from paddle_readers.formats.csv.arrow import CSVParser, Declined
from paddle_readers.formats.csv.columns import INT64, ColumnType, declared_types
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import NumberStyle
from paddle_readers.formats.csv.rows import WHITESPACE, Dialect
from paddle_readers.formats.text.lines import TextFile

ODD = ["", " ", "007", "0x1F", "+5", "-0", " 7 ", "1.5", "1,5", "1e3", "nan", "-inf", "NA", " NA", "猫", "9" * 20]
QUOTED = [
    '"3"',
    '""',
    '"a\nb"',
    '"a\r\n\r\nb"',
    '"x""y"',
    '"',
    'a"b',
    ' "4"',
    '"4" ',
    '"4"5',
    '\t"4"',
    '"4"\t',
    "\ufeff1",
    '"1;2"',
]
CELL = st.integers(0, 9).flatmap(lambda n: st.sampled_from(["1", "23"] if n < 7 else ODD if n < 9 else QUOTED))
ROW = st.sampled_from([2, 2, 2, 2, 2, 2, 0, 1, 3]).flatmap(lambda size: st.lists(CELL, min_size=size, max_size=size))
TYPE = st.sampled_from([*declared_types([["x"], [4.0], [0], "float64", "string"]), ColumnType(INT64, is_inferred=True)])


def outcomes(typed):
    found = []
    for chunk in typed:
        if isinstance(chunk, FormatError):
            found.append(str(chunk))
        else:
            found += map(repr, zip(chunk.lines.tolist(), *(column.tolist() for column in chunk.columns), strict=True))
    return found


def decline(*arguments):
    raise Declined


@pytest.mark.filterwarnings("ignore:.*samples of defaults", "ignore:.*quotes join")
@settings(max_examples=400)
@given(
    rows=st.lists(st.tuples(ROW, st.sampled_from(["\n", "\r\n", "\r"])), max_size=6),
    types=st.tuples(TYPE, TYPE),
    dialect=st.builds(Dialect, st.sampled_from([",", ";", "\t", " ", "::", WHITESPACE]), st.booleans())
    | st.just(Dialect(",", spaced=True)),
    style=st.builds(NumberStyle, st.sampled_from(".,")),
    length=st.sampled_from([2, 2, 3]),
    sizes=st.tuples(st.integers(1, 80), st.integers(1, 20)),
)
def test_the_fast_path_changes_nothing(tmp_path, rows, types, dialect, style, length, sizes):
    text = "".join(dialect.joined(cells + [""] * (length - 2)) + end for cells, end in rows)
    (tmp_path / "a.csv").write_bytes(text.encode())
    layout = Layout(TextFile(tmp_path / "a.csv"), dialect, style, None, width=2, length=length, first_line=1)
    typed = reader.TypedReader(layout, list(enumerate(types)), "NA", with_lines=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CSVParser, "whole_rows", decline)
        expected = outcomes(typed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "BLOCK_BYTES", sizes[0])
        patch.setattr(reader, "PIECE_BYTES", sizes[1])
        assert outcomes(typed) == expected


@pytest.mark.parametrize(
    ("delimiter", "line"),
    [
        (",", "1,2.5,a\n"),
        ("\t", '1\t2.5\ta 5" "disk"\n'),
        (",", '1,,"a\n""b"""\r\n\r\n'),
        (",", " 1, 2.5,猫\r"),
        (WHITESPACE, "  1\t 2.5 a \n"),
    ],
)
def test_ordinary_rows_take_the_fast_path(tmp_path, monkeypatch, delimiter, line):
    (tmp_path / "a.csv").write_bytes((line * 500).encode())
    monkeypatch.setattr(reader, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(ColumnType, "read", decline)
    layout = Layout(TextFile(tmp_path / "a.csv"), Dialect(delimiter), NumberStyle(), None, 3, 3, 1)
    chunks = reader.TypedReader(layout, list(enumerate(declared_types([[0], [0.0], [""]]))))
    assert sum(chunk.columns[0].sum() for chunk in chunks) == 500
