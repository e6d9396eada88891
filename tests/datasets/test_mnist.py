import gzip
import json
import pickle
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.formats import inflating
from paddle_readers.formats.arrays import json_arrays
from paddle_readers.formats.arrays.mnist_json import SPLITS, read_mnist_json

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 784)) * (np.arange(784) % 5 == 0)


def course(counts=(6, 3, 3), scale=lambda k: k / 256, shape=(784,)):
    images = scale(PIXELS).reshape(-1, *shape).tolist()
    return [[images[:count], list(range(count))] for count in counts]


def write(path, document, pack=gzip.compress, **options):
    path.write_bytes(pack(document if isinstance(document, bytes) else json.dumps(document, **options).encode()))
    return path


def parse(path):
    """What the parser gives, without the cache."""
    pieces = list(read_mnist_json(path))
    joined = {name: np.concatenate([piece[name] for piece in pieces if name in piece]) for p in pieces for name in p}
    return [(joined[f"{split} images"] / joined["divisor"], joined[f"{split} labels"]) for split in SPLITS]


def assert_agrees(path, document, divisor=1):
    for (images, labels), (expected_images, expected_labels) in zip(parse(path), document, strict=True):
        assert np.array_equal(images, (np.array(expected_images).reshape(-1, 784) / divisor).astype("float32"))
        assert labels.tolist() == expected_labels


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Make these small files take the fast path too."""
    monkeypatch.setattr(json_arrays, "PIECE_BYTES", 5000)


SCALES = [lambda k: k / 256, lambda k: k / 255, lambda k: np.round(k / 255, 3), lambda k: k, lambda k: k * 1.0]


@given(
    st.tuples(st.integers(1, 12), st.integers(0, 4), st.integers(0, 4)),
    st.sampled_from(SCALES),
    st.sampled_from([(784,), (28, 28), (1, 28, 28)]),
    st.sampled_from([{}, {"indent": 1}, {"separators": (",", ":")}, {"separators": (" ,\r\n", ":")}]),
    st.sampled_from([gzip.compress, bytes, lambda text: b"\xef\xbb\xbf" + text + b"\n"]),
    st.integers(50, 20_000),
)
def test_the_parser_agrees_with_json_loads(tmp_path, monkeypatch, counts, scale, shape, options, pack, piece):
    monkeypatch.setattr(json_arrays, "PIECE_BYTES", piece)
    document = course(counts, scale, shape)
    assert_agrees(write(tmp_path / "digits", document, pack, **options), document, 255 if scale(255) > 1 else 1)


@settings(max_examples=200)
@given(st.data())
def test_after_any_edit_the_parser_refuses_or_agrees_with_json_loads(tmp_path, data):
    text = json.dumps(course((5, 1, 1))).encode()
    brackets = [place for place, code in enumerate(text) if code in b"[]"]
    place = data.draw(st.sampled_from(brackets) | st.integers(0, len(text))) + data.draw(st.integers(0, 2))
    inserted = data.draw(st.sampled_from([b"", b",", b"[", b"]", b"[]", b"0", b" ", b"e", b"-", b'"', b",0", b"\x0c"]))
    text = text[:place] + inserted + text[place + data.draw(st.integers(0, 2)) :]
    try:
        parse(write(tmp_path / "digits", text, bytes))
    except pr.FormatError:
        return
    assert_agrees(tmp_path / "digits", json.loads(text))


def test_the_standard_parser_alone_gives_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(json_arrays, "simdjson", None)
    assert_agrees(write(tmp_path / "digits", course()), course())


@pytest.mark.parametrize(("mode", "count"), [("train", 6), ("valid", 3), ("val", 3), ("test", 2), ("eval", 2)])
def test_modes_and_sample_layouts(tmp_path, mode, count):
    path = write(tmp_path / "mnist.json", course((6, 3, 2)))
    (image, label), (row, number) = pr.MNIST(path, mode)[1], pr.MNIST(tmp_path, mode, flat=True)[1]
    assert (len(pr.MNIST(path, mode)), image.shape, image.dtype, label.dtype) == (
        count,
        (1, 28, 28),
        "float32",
        "int64",
    )
    assert (row.tolist(), type(number), number) == ((PIXELS[1] / 256).tolist(), int, 1)


def edited(change):
    document = course()
    change(document)
    return document


def short_and_long(document):
    document[0][0][4].append(document[0][0][3].pop())


def set_pixel(value):
    return edited(lambda document: document[0][0][3].__setitem__(7, value))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b"<!DOCTYPE html><p>404", "HTML page"),
        (b" ", "empty"),
        (b'{"train": []}', "expected a JSON array"),
        (json.dumps(course()).encode()[:9000], "truncated"),
        (json.dumps(course()).encode() + b"]", "damaged at byte"),
        (b"[" * 100_000, "limit of 16"),
        (course()[0], "train images? .*not an array|more than 2 parts"),
        (course()[:2], "2 split"),
        ([course()], "train image 0 has 6 numbers"),
        (edited(short_and_long), "train image 3 has 783 numbers"),
        (edited(lambda document: document[1][1].pop()), "valid split has 3 images but 2 labels"),
        (edited(lambda document: document[2][1].__setitem__(1, 1.5)), "test label 1 is 1.5"),
        (set_pixel(None), "train image 3, pixel 7 is null"),
        (set_pixel(True), "pixel 7 is True"),
        (set_pixel([0]), r"pixel 7 is \[0\]"),
        (set_pixel(float("nan")), "pixel 7 is nan"),
        (set_pixel(-1), "pixel 7 is -1"),
        (set_pixel(200), "train image 3, pixel 7 is 200, but train image 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(tmp_path, document, message):
    with pytest.raises(pr.FormatError, match=message) as raised:
        pr.MNIST(write(tmp_path / "mnist.json.gz", document))
    assert raised.value.path == str(tmp_path / "mnist.json.gz")


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda data: data[:-20], "truncated"), (lambda data: data[:-8] + bytes(8), "damaged or truncated")],
)
def test_a_broken_gzip_is_explained(tmp_path, damage, message):
    with pytest.raises(pr.FormatError, match=message):
        pr.MNIST(write(tmp_path / "mnist.json.gz", course(), lambda text: damage(gzip.compress(text))))


def test_size_limits_are_enforced(tmp_path, monkeypatch):
    monkeypatch.setattr(json_arrays, "MAX_SLICE_BYTES", 20_000)
    with pytest.raises(pr.FormatError, match="limit of 20,000"):
        pr.MNIST(write(tmp_path / "spaces", b"[" + b" " * 50_000))
    monkeypatch.setattr(inflating, "MAX_BYTES", 10_000)
    with pytest.raises(pr.FormatError, match="limit of 10,000"):
        pr.MNIST(write(tmp_path / "big", course()))


def test_a_wrong_mode_or_path_is_explained(tmp_path):
    with pytest.raises(pr.DataError, match="'train', 'valid'"):
        pr.MNIST(pr.sample_data("mnist"), "training")
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(FileNotFoundError):
            pr.MNIST(path)


def write_idx(folder, pack=bytes, suffix="", labels=12):
    images = struct.pack(">4I", 0x803, 12, 28, 28) + PIXELS.astype("uint8").tobytes()
    write(folder / f"t10k-labels-idx1-ubyte{suffix}", struct.pack(">2I", 0x801, labels) + bytes(range(labels)), pack)
    return write(folder / f"t10k-images-idx3-ubyte{suffix}", images, pack)


@pytest.mark.parametrize(("pack", "suffix"), [(bytes, ""), (gzip.compress, ".gz"), (bytes, ".gz")])
def test_a_folder_of_idx_files(tmp_path, pack, suffix):
    write_idx(tmp_path, pack, suffix)
    image, label = pr.MNIST(tmp_path, "test")[5]
    assert np.array_equal(image.ravel(), (PIXELS[5] / 255).astype("float32"))
    assert label.tolist() == [5]
    with pytest.raises(pr.DataError, match=r"\.split\("):
        pr.MNIST(tmp_path, "valid")


def test_bad_idx_files_are_explained(tmp_path):
    images = write_idx(tmp_path, labels=11)
    with pytest.raises(pr.FormatError, match=r"12 images but .* 11 labels"):
        pr.MNIST(tmp_path, "test")
    images.write_bytes(images.read_bytes()[:-1])
    with pytest.raises(pr.FormatError, match="truncated"):
        pr.MNIST(tmp_path, "test")


def test_the_bundled_digits_are_mnists_own(shared):
    bundled, real = (pr.MNIST(path).fetch(range(4000)) for path in (pr.sample_data("mnist"), shared / "data/mnist"))
    assert np.array_equal(bundled[0] * 256, (real[0] * 255).round())
    assert np.array_equal(bundled[1], real[1])


def test_a_pickle_holds_no_pixels():
    data = pickle.dumps(pr.MNIST(pr.sample_data("mnist")))
    assert (len(data) < 5000, len(pickle.loads(data))) == (True, 4000)
