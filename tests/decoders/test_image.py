import io
import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import PIL.ImageFile
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageOps

from paddle_readers.decoders import Image
from paddle_readers.errors import DataError, FormatError

BILINEAR = PIL.Image.Resampling.BILINEAR


def pixels(raw, size=None, **options):
    return Image(size, dtype="uint8", layout="HWC", **options)(raw).astype(int)


def encoded(image, format, **options):
    file = io.BytesIO()
    (PIL.Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


def smooth(height, width):
    blotches = np.random.default_rng(0).integers(0, 256, (5, 4, 3), np.uint8)
    return np.asarray(PIL.Image.fromarray(blotches).resize((width, height), PIL.Image.Resampling.BICUBIC))


def oriented(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def by_pillow(data):
    return ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data))).convert("RGB")


def distance(ours, theirs):
    assert ours.shape == np.shape(theirs)
    return np.abs(ours - np.asarray(theirs)).mean()


def test_the_default_is_float32_rgb_chw_from_0_to_1():
    picture = smooth(6, 9)
    image = Image()(encoded(picture, "PNG"))
    assert image.dtype == np.float32 and image.flags.c_contiguous and image.flags.writeable
    np.testing.assert_array_equal(image, picture.transpose(2, 0, 1).astype(np.float32) / 255)


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "L", {}),
        ("PNG", "P", {"transparency": bytes(range(200))}),
        ("PNG", "RGBA", {}),
        ("PNG", "LA", {}),
        ("PNG", "1", {}),
        ("BMP", "RGB", {}),
        ("WEBP", "RGB", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("GIF", "P", {}),
    ],
)
def test_any_format_is_read_under_a_wrong_extension_and_a_chinese_path(tmp_path, format, mode, options):
    path = tmp_path / "苹果 1.jpg"
    path.write_bytes(encoded(PIL.Image.fromarray(smooth(30, 44)).convert(mode), format, **options))
    with PIL.Image.open(path) as image:
        expected = image.convert("RGBA").convert("RGB")
    assert distance(pixels(path), expected) < 0.5
    assert distance(pixels(str(path), (10, 12)), expected.resize((12, 10), BILINEAR)) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_mode_l_has_one_channel(format):
    data = encoded(smooth(20, 30), format)
    assert Image(mode="L")(data).shape == (1, 20, 30)
    assert distance(pixels(data, mode="L")[..., 0], by_pillow(data).convert("L")) < 1


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(format):
    data = encoded(np.array([[0, 257 * 100, 65535]], np.uint16), format)
    assert pixels(data)[0, :, 0].tolist() == [0, 100, 255]


def test_a_float_tiff_outside_the_unit_range_is_refused(tmp_path):
    (path := tmp_path / "depth.tif").write_bytes(encoded(np.float32([[0, 900]]), "TIFF"))
    with pytest.raises(FormatError, match=r"depth\.tif.*0\.0 to 900\.0"):
        Image()(path)


def test_orientation_6_makes_a_wide_photo_tall():
    assert Image()(encoded(smooth(2, 6), "JPEG", exif=oriented(6))).shape == (3, 6, 2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_every_orientation_is_upright_at_any_size(format, orientation):
    picture = smooth(171, 203)  # Not multiples of 8, so that reduced decoding leaves a partial edge.
    data = encoded(picture, format, exif=oriented(orientation), quality=95)
    upright = by_pillow(encoded(picture, "PNG", exif=oriented(orientation)))
    assert distance(pixels(data), upright) < 2
    assert distance(pixels(data, (20, 20)), upright.resize((20, 20), BILINEAR)) < 2


def test_broken_exif_leaves_the_photo_as_it_is_stored():
    assert Image()(encoded(smooth(2, 6), "JPEG", exif=b"Exif\0\0nonsense")).shape == (3, 2, 6)


@given(st.sampled_from(["smooth", "noise", "checks"]), st.sampled_from(["JPEG", "PNG"]), st.data())
def test_resizing_is_within_2_of_pillows_bilinear(content, format, data):
    height, width = data.draw(st.tuples(st.integers(1, 400), st.integers(1, 400)))
    size = data.draw(st.tuples(st.integers(16, 150), st.integers(16, 150)))
    y, x, _ = np.indices((height, width, 3))
    picture = {
        "smooth": smooth(height, width),
        "noise": np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8),
        "checks": ((y // 7 + x // 7) % 2 * 255).astype(np.uint8),
    }[content]
    file = encoded(picture, format)
    assert distance(pixels(file, size), by_pillow(file).resize(size[::-1], BILINEAR)) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_crop_keeps_the_centre(format):
    data = encoded(smooth(200, 330), format)
    assert distance(pixels(data, (40, 40), fit="crop"), ImageOps.fit(by_pillow(data), (40, 40), BILINEAR)) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_pad_centres_the_whole_picture_on_black(format):
    data = encoded(smooth(160, 320), format)
    assert distance(pixels(data, (40, 40), fit="pad"), ImageOps.pad(by_pillow(data), (40, 40), BILINEAR)) < 1


@pytest.mark.parametrize("tolerant", [False, True])
@pytest.mark.parametrize(("format", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {})])
def test_half_a_file_is_an_error_even_if_pillow_was_told_to_bear_it(tmp_path, monkeypatch, format, options, tolerant):
    monkeypatch.setattr(PIL.ImageFile, "LOAD_TRUNCATED_IMAGES", tolerant)
    data = encoded(smooth(200, 200), format, **options)
    (path := tmp_path / "half.jpg").write_bytes(data[: len(data) // 2] + bytes(100))
    with pytest.raises(FormatError, match=r"half\.jpg.*cut short") as raised:
        Image((16, 16))(path)
    assert raised.value.path == str(path)


@given(st.sampled_from(["JPEG", "PNG", "BMP", "WEBP", "TIFF"]), st.floats(0, 0.95))
def test_a_file_cut_anywhere_is_a_format_error(format, share):
    data = encoded(smooth(32, 32), format)
    with pytest.raises(FormatError):
        Image()(data[: int(len(data) * share)])


def test_the_end_of_a_thumbnail_does_not_pass_for_the_end_of_the_photo():
    data = encoded(smooth(200, 200), "JPEG", exif=oriented(1) + encoded(smooth(8, 8), "JPEG"))
    with pytest.raises(FormatError, match="cut short"):
        Image()(data[:-500])


@pytest.mark.parametrize("size", [None, (20, 20)])
def test_half_a_jpeg_with_an_end_marker_is_not_filled_in_with_grey(size):
    data = encoded(smooth(200, 200), "JPEG")
    with pytest.raises(FormatError, match="cut short"):
        Image(size)(data[: len(data) // 2] + b"\xff\xd9")


@given(st.integers(1, 90), st.integers(1, 90), st.booleans(), st.booleans(), st.integers(0, 3))
def test_a_whole_jpeg_may_be_grey(height, width, progressive, optimize, restarts):
    options = {"progressive": progressive, "optimize": optimize, "restart_marker_blocks": restarts}
    assert (pixels(encoded(np.full((height, width, 3), 128, np.uint8), "JPEG", **options)) == 128).all()


def test_data_after_the_end_of_a_jpeg_is_ignored():
    data = encoded(smooth(20, 20), "JPEG")
    np.testing.assert_array_equal(Image()(data + b"a phone's video"), Image()(data))


@pytest.mark.parametrize(("data", "message"), [(b"", "empty"), (b"<html>404", "starts with b'<html>404'")])
def test_what_is_no_image_is_named(tmp_path, data, message):
    (path := tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(FormatError, match=rf"a\.jpg: .*{message}"):
        Image()(path)


def test_a_missing_file_points_to_its_namesake(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(FileNotFoundError, match=r"a\.jpg does not exist\. There is a a\.png") as raised:
        Image()(tmp_path / "a.jpg")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_500, 60_000])
def test_a_header_past_the_pixel_limit_is_refused(side):
    jpeg, png = bytearray(encoded(smooth(8, 8), "JPEG")), bytearray(encoded(smooth(8, 8), "PNG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    for data in (jpeg, png):
        with pytest.raises(FormatError, match="150,000,000 pixels"):
            Image((8, 8))(data)


def test_arrays_and_pillow_images_are_decoded_too():
    picture = smooth(5, 7)
    file = np.frombuffer(encoded(picture, "PNG"), np.uint8)
    for raw in (picture, picture / 255, PIL.Image.fromarray(picture), file):
        np.testing.assert_array_equal(pixels(raw), picture)
    with pytest.raises(DataError, match=r"\(H, W, C\).*\(3, 5, 7\)"):
        Image()(picture.transpose(2, 0, 1))


def test_a_batch_is_one_array_unless_sizes_differ():
    files = [encoded(smooth(4, width), "PNG") for width in (5, 6)]
    assert [image.shape for image in Image().decode_batch(files)] == [(3, 4, 5), (3, 4, 6)]
    np.testing.assert_array_equal(Image(3).decode_batch(files), np.stack([Image(3)(file) for file in files]))


@pytest.mark.parametrize(
    "options",
    [{"size": (1, 2, 3)}, {"size": 0}, {"mode": "BGR"}, {"fit": "zoom"}, {"dtype": "int64"}, {"layout": "NCHW"}],
)
def test_a_wrong_argument_is_named(options):
    with pytest.raises(DataError, match=next(iter(options))):
        Image(**options)


def test_importing_the_decoders_brings_neither_opencv_nor_pillow():
    code = "import sys, paddle_readers.decoders as d; d.Image(); print('cv2' in sys.modules, 'PIL' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]


def test_the_public_exif_set_is_upright(shared):
    first, *others = (pixels(path, (180, 120)) for path in sorted((shared / "formats/exif").glob("*.jpg")))
    assert len(others) == 7 and max(distance(first, other) for other in others) < 2


def test_the_png_suite_gives_its_expected_pixels(shared):
    folder = shared / "formats/pngsuite"
    with np.load(folder / "expected_rgba.npz") as expected:
        errors = {name: np.abs(pixels(folder / f"{name}.png") - expected[name][..., :3]).max() for name in expected}
    assert len(errors) == 26 and all(error <= name.endswith("g16") for name, error in errors.items())


@pytest.mark.parametrize("side", [32, 64, 128, 224])
@pytest.mark.parametrize("pattern", ["stripes 1", "stripes 2", "stripes 4", "stripes 5", "checks 5", "colours 32"])
def test_a_drawn_pattern_in_a_jpeg_is_resized_as_by_pillow(pattern, side):
    kind, width = pattern.split()
    y, x = np.indices((512, 640)) // int(width)
    colours = np.random.default_rng(0).integers(0, 256, (512, 640, 3))
    picture = {"stripes": x % 2 * 255, "checks": (x + y) % 2 * 255, "colours": colours[y, x]}[kind]
    file = encoded(picture.astype(np.uint8), "JPEG", quality=90)
    assert distance(pixels(file, side), by_pillow(file).resize((side, side), BILINEAR)) < 2
