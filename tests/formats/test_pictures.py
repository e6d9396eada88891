import io
import struct

import cv2
import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Image
from paddle_readers.formats.pictures.decoding import open_picture

PHOTO = cv2.resize(np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8), (203, 157))


def jpeg(mode="RGB", **options):
    file = io.BytesIO()
    PIL.Image.fromarray(PHOTO).convert(mode).save(file, "JPEG", quality=90, **options)
    return file.getvalue()


def with_zero_scan_settings(data):
    settings = data.index(b"\xff\xda") + 11
    return data[:settings] + bytes(3) + data[settings + 3 :]


HEADER_QUIRKS = {
    "zero scan settings": with_zero_scan_settings(jpeg()),
    "unknown JFIF version": jpeg().replace(b"JFIF\0\1", b"JFIF\0\2"),
    "stray bytes in the header": jpeg().replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
}
SOUND = {"colour": jpeg(), "grey": jpeg("L"), "CMYK": jpeg("CMYK"), "optimised": jpeg(optimize=True), **HEADER_QUIRKS}
SOUND_IN_PARTS = {"progressive": jpeg(progressive=True), "restarts": jpeg(restart_marker_rows=1)}
PADDED = {"padding before the end": jpeg()[:-2] + bytes(30) + b"\xff\xd9", "a video after the end": jpeg() + b"moov"}


def each(files):
    return pytest.mark.parametrize("data", files.values(), ids=files)


def refusal(tmp_path, data, size=None):
    (path := tmp_path / "photo").write_bytes(data)
    with pytest.raises(pr.FormatError) as caught:
        Image(size)(path)
    assert caught.value.path == str(path)
    return caught.value.reason


@each(SOUND | SOUND_IN_PARTS | PADDED)
def test_a_sound_jpeg_has_pillows_pixels_and_prints_nothing(data, capfd):
    expected = PIL.Image.open(io.BytesIO(data)).convert("RGB")
    np.testing.assert_array_equal(Image(dtype="uint8", layout="HWC")(data), expected)
    assert capfd.readouterr().err == ""


@each({"colour": jpeg(), "grey": jpeg("L"), **SOUND_IN_PARTS, **HEADER_QUIRKS, **PADDED})
@pytest.mark.parametrize("grey", [False, True])
def test_a_reduced_jpeg_has_opencvs_pixels(data, grey):
    for reduction in (2, 4, 8):
        flag = getattr(cv2, f"IMREAD_REDUCED_{'GRAYSCALE' if grey else 'COLOR'}_{reduction}")
        expected = cv2.imdecode(np.frombuffer(data, np.uint8), flag)
        pixels = open_picture(data, None).pixels(grey, reduction)
        np.testing.assert_array_equal(pixels, expected if grey else expected[..., ::-1])


@each(SOUND | SOUND_IN_PARTS)
@pytest.mark.parametrize("size", [None, 20])
def test_half_a_jpeg_with_an_end_marker_is_refused(tmp_path, data, size):
    assert "cut short" in refusal(tmp_path, data[: len(data) // 2] + b"\xff\xd9", size)


@each(SOUND)
def test_a_jpeg_that_lost_bytes_inside_is_refused_and_prints_nothing(tmp_path, data, capfd):
    for start in range(1000, len(data) - 500, 997):
        assert "damaged" in refusal(tmp_path, data[:start] + data[start + 400 :])
    assert capfd.readouterr().err == ""


def tiff(values, photometric=1, is_planar=False):
    height, width, bands = values.shape
    planes = bands if is_planar else 1
    pixels = (np.moveaxis(values, 2, 0) if is_planar else values).tobytes()
    size = len(pixels) // planes
    tags = {256: [width], 257: [height], 258: [8 * values.itemsize] * bands, 259: [1], 262: [photometric]}
    tags |= {273: [512 + size * plane for plane in range(planes)], 277: [bands], 278: [height], 279: [size] * planes}
    tags |= {
        284: [1 + is_planar],
        338: [0] * (bands - 2 * photometric + 1),
        339: [3 if values.dtype.kind == "f" else 1],
    }
    entries, lists = [], b""
    for tag, numbers in tags.items():
        packed = struct.pack(f"<{len(numbers)}H", *numbers)
        if len(packed) > 4:
            packed, lists = struct.pack("<I", 256 + len(lists)), lists + packed
        entries += [struct.pack("<HHI4s", tag, 3, len(numbers), packed)] * bool(numbers)
    directory = b"II*\0" + struct.pack("<IH", 8, len(entries)) + b"".join(entries)
    return directory.ljust(256, b"\0") + lists.ljust(256, b"\0") + pixels


BANDS = PHOTO[:8, :10].astype("<u2") * 257


def test_a_16_bit_tiff_tagged_as_rgb_has_its_pixels():
    np.testing.assert_array_equal(Image(dtype="uint8", layout="HWC")(tiff(BANDS, photometric=2)), PHOTO[:8, :10])


@pytest.mark.parametrize(
    ("data", "contents"),
    [
        (tiff(BANDS), "3 bands of 16-bit integers, tagged as grey"),
        (tiff(BANDS, is_planar=True), "3 bands of 16-bit integers, tagged as grey"),
        (tiff(PHOTO[:8, :10], is_planar=True), "3 bands of 8-bit integers, tagged as grey"),
        (tiff(BANDS.repeat(4, axis=2)), "12 bands of 16-bit integers"),
        (tiff(BANDS.astype("<f4"), photometric=2), "3 bands of 32-bit floats, tagged as RGB"),
        (tiff(BANDS[..., :1].astype("<f8")), "1 band of 64-bit floats"),
    ],
    ids=["grey", "planar", "planar bytes", "many bands", "float", "double"],
)
def test_a_sound_tiff_that_is_no_picture_says_what_it_holds(tmp_path, data, contents):
    assert contents in refusal(tmp_path, data)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF data", "ignore:Truncated File Read")
@pytest.mark.parametrize("length", [6, 40, 600])
def test_a_cut_tiff_is_not_called_sound(tmp_path, length):
    assert "not a whole" in refusal(tmp_path, tiff(BANDS)[:length])


def test_a_heic_photo_is_called_one(tmp_path):
    assert "HEIC photo" in refusal(tmp_path, b"\0\0\0\x18ftypheic" + bytes(40))
