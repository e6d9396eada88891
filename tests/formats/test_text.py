import gzip
import warnings
import wave
import zipfile
from itertools import pairwise

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.text.lines import MAX_LINE_BYTES, Lines, TextFile, read_lines, split_lines

pytestmark = pytest.mark.filterwarnings("ignore:.*which is a guess")

LINE = st.text(st.characters(codec="utf-8", min_codepoint=9, exclude_characters="\r\n\x1a\ufeff"), max_size=8)


@given(
    lines=st.lists(LINE, min_size=1, max_size=8),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    size=st.integers(1, 40),
)
def test_lines_and_their_numbers_survive_any_saving_and_block_size(tmp_path, lines, end, encoding, pack, size):
    path = tmp_path / "a.txt"
    path.write_bytes(pack("".join(line + end for line in lines).encode(encoding)))
    blocks = TextFile(path).blocks(size)
    assert [pair for b in blocks for pair in enumerate(split_lines(b.text), b.line)] == list(enumerate(lines, 1))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("given_as", [None, "utf-16"])
def test_utf16_needs_no_byte_order_mark(tmp_path, encoding, given_as):
    (tmp_path / "a.txt").write_bytes("猫,1\ndog,2\n".encode(encoding))
    assert read_lines(tmp_path / "a.txt", given_as).lines == ["猫,1", "dog,2"]


def test_gbk_that_is_valid_utf8_yields_to_the_argument(tmp_path):
    path = tmp_path / "list.txt"
    path.write_bytes("猫.jpg 0\n".encode("gbk"))
    assert read_lines(path) == Lines(["è.jpg 0"], "utf-8")
    assert read_lines(path, "gbk") == Lines(["猫.jpg 0"], "gbk")


def test_the_encoding_is_found_from_text_far_down(tmp_path):
    (tmp_path / "a.txt").write_bytes(("x" * 999 + "\n").encode() * 3000 + "北京上海".encode("gbk"))
    found = read_lines(tmp_path / "a.txt")
    assert (found.lines[-1], found.encoding) == ("北京上海", "gb18030")


def test_a_wrong_encoding_is_an_error_at_its_first_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("a\n北京\n".encode("gbk"))
    with pytest.raises(pr.FormatError, match=r"line 2: .* not valid utf-8.*encoding="):
        read_lines(tmp_path / "a.txt", "utf-8")


def test_an_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(pr.DataError, match="'ansi-x' is unknown"):
        read_lines(tmp_path, "ansi-x")


def test_a_line_at_the_limit_is_read_and_a_longer_one_refused(tmp_path):
    path = tmp_path / "a.txt.gz"
    path.write_bytes(gzip.compress(b"a\n" + b"x" * MAX_LINE_BYTES + b"\n", 1))
    assert len(read_lines(path).lines[1]) == MAX_LINE_BYTES
    path.write_bytes(gzip.compress(b"a\n" + b"x" * (MAX_LINE_BYTES + 1) + b"\n", 1))
    with pytest.raises(pr.FormatError, match=r"line 2: .* limit of 16 MiB"):
        read_lines(path)


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:200] + bytes(50) + data[250:]])
def test_damaged_gzip_is_an_error(tmp_path, damage):
    (tmp_path / "a.gz").write_bytes(damage(gzip.compress("\n".join(map(str, range(5000))).encode())))
    with pytest.raises(pr.FormatError, match=r"a\.gz: the gzip data is"):
        read_lines(tmp_path / "a.gz")


def test_a_workbook_or_other_binary_file_is_named_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    with pytest.raises(pr.FormatError, match="Excel workbook"):
        read_lines(tmp_path / "a.csv")
    (tmp_path / "b.csv").write_bytes(bytes(range(256)))
    with pytest.raises(pr.FormatError, match="not text"):
        read_lines(tmp_path / "b.csv")


@given(
    lines=st.lists(st.lists(st.sampled_from(["a", "1,", "北京", "錦", "\udc81", "\udc810"])).map("".join), max_size=12),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    last=st.sampled_from(["", "z", "z\x1a"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "big5"]),
    spacing=st.integers(1, 30),
    size=st.integers(1, 40),
    first_line=st.integers(1, 3),
)
def test_the_pieces_between_marks_are_the_whole_file(tmp_path, lines, end, last, encoding, spacing, size, first_line):
    text = "".join(line + end for line in lines).replace("\udc81", "\udc81" + "0" * (encoding != "big5")) + last
    (tmp_path / "a.txt").write_bytes(text.encode(encoding, "surrogateescape"))
    file = TextFile(tmp_path / "a.txt", encoding)

    def read(*marks):
        blocks = file.blocks_of(Piece(file, *marks), size, first_line)
        return [pair for block in blocks for pair in enumerate(block.lines, block.line)]

    marks = [block.mark for block in file.blocks_of(Piece(file, spacing=spacing), size, first_line) if block.mark]
    assert [pair for bounds in pairwise([None, *marks, None]) for pair in read(*bounds)] == read()
    assert [number for number, _ in read()] == list(range(first_line, len(lines) + bool(last) + 1))


@pytest.mark.parametrize("size", [100, 1 << 20])
@pytest.mark.parametrize(
    ("pack", "encoding", "count"), [(bytes, "gbk", 9), (gzip.compress, "gbk", 0), (bytes, "utf-16", 0)]
)
def test_marks_come_as_often_as_asked_where_a_file_can_be_entered(tmp_path, pack, encoding, count, size):
    (tmp_path / "a.txt").write_bytes(pack(("北京,1234\n" * 1000).encode(encoding)))
    file = TextFile(tmp_path / "a.txt", encoding)
    marks = [block.mark for block in file.blocks_of(Piece(file, spacing=1000), size) if block.mark]
    assert marks == [(1000 * step, 100 * step + 1) for step in range(1, count + 1)]
    assert not any(block.mark for block in file.blocks(size))


def test_a_piece_has_the_encoding_of_the_file_though_it_would_pass_for_utf8(tmp_path):
    filler = "plain,1\n" * 20_000
    (tmp_path / "a.txt").write_bytes(f"{filler}北京,上海\n{filler}猫,1\n".encode("gbk"))
    start = Mark((tmp_path / "a.txt").stat().st_size - 5, 40_002)
    for file in TextFile(tmp_path / "a.txt"), TextFile(tmp_path / "a.txt"):
        assert [block.lines for block in file.blocks_of(Piece(file, start))] == [["猫,1"]]


@pytest.mark.parametrize("line", ["a", "a,1", "ab,1", "cat,1.5", "a long line of text, with 1 number in it"])
@pytest.mark.parametrize("end", ["\0\n", "\0\r\n"])
@pytest.mark.parametrize("count", [1, 2, 50])
def test_lines_that_end_in_nul_are_kept_or_flagged(tmp_path, line, end, count):
    (tmp_path / "a.txt").write_bytes((line + end).encode() * count)
    warnings.simplefilter("error")
    try:
        assert read_lines(tmp_path / "a.txt").lines == [line + "\0"] * count
    except (pr.FormatError, UserWarning) as flag:
        assert "encoding=" in str(flag)


def test_parquet_and_sound_are_named_with_what_reads_them(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"x": [1]}), tmp_path / "a.csv")
    with wave.open(str(tmp_path / "b.csv"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"a\0" * 4000)
    for name, message in (("a.csv", r"Parquet file.*pr\.Parquet"), ("b.csv", r"wav sound.*pr\.WholeFileDataset")):
        for reader in (pr.CSVDataset, pr.TextLineDataset):
            with pytest.raises(pr.FormatError, match=message):
                list(reader(tmp_path / name))


def test_a_list_that_inflates_to_gigabytes_is_refused(tmp_path):
    (tmp_path / "list.txt.gz").write_bytes(gzip.compress(b"a.jpg 0\n" * (1 << 19)) * 500)
    with pytest.raises(pr.FormatError, match="inflates to more than the limit"):
        pr.ImageList(tmp_path / "list.txt.gz")
