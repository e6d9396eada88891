import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import paddle_readers as pr
from paddle_readers.formats.arrays import fixed_length


def test_lines_come_with_keys_and_without_each_files_header(tmp_path):
    (tmp_path / "a.txt").write_bytes("head\r\n北京上海\r\n\r\n b \x0c".encode("gbk"))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"head\nc\n"))
    lines = pickle.loads(pickle.dumps(pr.TextLineDataset(tmp_path, 1, with_key=True)))
    a, b = tmp_path / "a.txt", tmp_path / "b.txt.gz"
    assert list(lines) == [(f"{a}:2", "北京上海"), (f"{a}:3", ""), (f"{a}:4", " b \x0c"), (f"{b}:2", "c")]
    assert (lines.field_names, lines.encoding) == (("key", "line"), "gb18030, utf-8")


@pytest.mark.filterwarnings("ignore")
def test_an_undecodable_line_is_skipped_alone(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xff\na\n\xff\nb\n")
    loader = pr.DataLoader(pr.TextLineDataset(tmp_path, encoding="utf-8"), batch_size=4, on_error="skip")
    assert list(loader) == [[["a", "b"]]]
    assert [error.line for error in loader.errors] == [1, 3]


def test_batches_of_lines_go_into_decode_csv(tmp_path):
    (tmp_path / "a.csv").write_text("a,1\nb,\n")
    [(lines,)] = pr.DataLoader(pr.TextLineDataset(tmp_path, num_epochs=2), batch_size=4)
    names, values = pr.decode_csv(lines, [["None"], [4.0]])
    assert (names, values.tolist()) == (["a", "b", "a", "b"], [1, 4, 1, 4])


@given(sizes=st.tuples(*[st.integers(0, 9)] * 3), size=st.integers(1, 9), pack=st.sampled_from([bytes, gzip.compress]))
def test_records_lie_between_header_and_footer(tmp_path, monkeypatch, sizes, size, pack):
    monkeypatch.setattr(fixed_length, "BLOCK_BYTES", 16)
    count, header, footer = sizes
    expected = np.arange(count * size, dtype=np.uint8).reshape(count, size)
    path = tmp_path / "a.bin"
    path.write_bytes(pack(b"h" * header + expected.tobytes() + b"f" * footer))
    found = list(pr.FixedLengthRecordDataset(path, size, header, footer, with_key=True))
    assert [(key, row.tolist()) for key, row in found] == [
        (f"{path}:{n + 1}", expected[n].tolist()) for n in range(count)
    ]


def test_records_that_start_like_gzip_are_kept(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\x1f\x8b\x08" + b"\xff" * 17)
    [(batch,)] = pr.DataLoader(pr.FixedLengthRecordDataset(tmp_path, 10), batch_size=2)
    assert batch.numpy().dtype == np.uint8 and batch.numpy()[:, 0].tolist() == [0x1F, 0xFF]


def test_a_short_last_record_is_an_error_after_the_others(tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes(10))
    seen = []
    with pytest.raises(pr.FormatError, match=r"a\.bin: record 3, the last, has 2 bytes instead of 4"):
        seen.extend(pr.FixedLengthRecordDataset(tmp_path, 4))
    assert len(seen) == 2
    with pytest.raises(pr.FormatError, match="10 bytes, too few"):
        list(pr.FixedLengthRecordDataset(tmp_path, 4, 8, 8))


@pytest.fixture
def photos(tmp_path):
    for shade in range(3):
        Image.new("RGB", (6, 4), (shade,) * 3).save(tmp_path / f"{shade}.png")
    (tmp_path / "notes.txt.gz").write_bytes(gzip.compress(b"hello"))
    return tmp_path


def test_whole_files_are_bytes_or_what_a_function_makes_of_them(photos):
    assert list(pr.WholeFileDataset(photos / "*.gz", with_key=True)) == [(str(photos / "notes.txt.gz"), b"hello")]
    assert list(pr.WholeFileDataset(photos / "*.gz", len)) == [(5,)]


@pytest.mark.parametrize("workers", [None, 0, 2])
def test_the_image_decoder_takes_the_images_of_a_folder(photos, workers):
    images = pr.WholeFileDataset(photos, pr.decoders.Image(size=(2, 3), dtype="uint8"), num_epochs=2)
    [(batch,)] = pr.DataLoader(images, batch_size=6, num_workers=workers)
    assert batch.shape == [6, 3, 2, 3] and batch.numpy()[:, 0, 0, 0].tolist() == [0, 1, 2, 0, 1, 2]


@pytest.mark.filterwarnings("ignore")
def test_a_bad_file_is_named_and_skipped_alone(photos):
    (photos / "1.png").write_bytes(b"not a picture")
    images = pr.WholeFileDataset(photos, pr.decoders.Image())
    with pytest.raises(pr.SampleError, match=r"1\.png"):
        list(images)
    loader = pr.DataLoader(images, batch_size=3, on_error="skip")
    assert [len(batch) for (batch,) in loader] == [2]
    assert [error.path for error in loader.errors] == [str(photos / "1.png")]
