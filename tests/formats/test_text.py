import gzip
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.formats.text import MAX_LINE_BYTES, Lines, TextFile, read_lines, split_lines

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
