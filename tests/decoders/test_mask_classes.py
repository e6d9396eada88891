import pickle
from dataclasses import replace

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Mask
from tests.decoders.test_mask import PERSON, encoded

COLOURS = [(0, 0, 0), (128, 0, 0), (0, 128, 192)]
CLASSES = np.uint8([[0, 1, 1, 2], [2, 2, 0, 1]])
RGB = np.uint8(COLOURS)[CLASSES]
NAMES = ("Void", "my car", "天空")
WHITE = np.full((20, 30, 3), 255, np.uint8)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(encoded(RGB), id="RGB"),
        pytest.param(encoded(RGB, "BMP"), id="BMP"),
        pytest.param(encoded(np.dstack([RGB, 255 + 0 * CLASSES])), id="RGBA"),
        pytest.param(encoded(2 - CLASSES, palette=np.ravel(COLOURS[::-1]).tolist()), id="palette in another order"),
        pytest.param(RGB, id="array"),
    ],
)
def test_colours_give_their_classes_however_the_mask_was_saved(data):
    np.testing.assert_array_equal(Mask(colors=COLOURS)(data), CLASSES)


@pytest.mark.parametrize(
    ("colors", "names"),
    [
        (np.array(COLOURS), None),
        (["#000000", "#800000", "#0080C0"], None),
        ({COLOURS[2]: 2, 0: 0, COLOURS[1]: 1}, None),
        (dict(enumerate(COLOURS)), None),
        (dict(zip(COLOURS, NAMES, strict=True)), NAMES),
        (dict(zip(NAMES, COLOURS, strict=True)), NAMES),
    ],
)
def test_a_table_may_be_written_in_several_ways(colors, names):
    decoder = pickle.loads(pickle.dumps(replace(Mask(colors=colors), size=(2, 4))))
    np.testing.assert_array_equal(decoder(RGB), CLASSES)
    assert decoder.output_spec().classes == names


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{1} {2} {3}\t\t{0}"),
        ("name, r, g, b\r\n", "{0}, {1}, {2}, {3}"),
        ("# label:color_rgb:parts:actions\n", "{0}:{1},{2},{3}::"),
        ("", "{0} {1} {2} {3}"),
        ("Class;Blue;Red;Green\n", "{0};{3};{1};{2}"),
    ],
)
def test_a_table_may_be_a_file(tmp_path, header, line, encoding):
    text = header + "".join(line.format(name, *colour) + "\r\n" for name, colour in zip(NAMES, COLOURS, strict=True))
    (tmp_path / "colors.txt").write_bytes(text.encode(encoding))
    decoder = Mask(colors=tmp_path / "colors.txt")
    assert (decoder(RGB).tolist(), decoder.classes) == (CLASSES.tolist(), NAMES)


@pytest.mark.parametrize("line", ["0 0 300 Sky", "Sky", "0 0 0 Sky", "1 Sky 1 2 3 4", "a" * 10**6 + "1"], ids=range(5))
def test_a_bad_line_of_colours_is_named(tmp_path, line):
    (tmp_path / "colors.txt").write_text(f"0 0 0 Void\n{line}\n")
    with pytest.raises(pr.FormatError, match=r"colors\.txt, line 2"):
        Mask(colors=tmp_path / "colors.txt")


@pytest.mark.parametrize(
    "data",
    [
        encoded(np.uint8([0, 128, 255])[CLASSES]),
        encoded(np.dstack([np.uint8([0, 128, 255])[CLASSES]] * 3)),
        encoded(2 - CLASSES, palette=[255] * 3 + [128] * 3 + [0] * 3),
        encoded(np.uint8([0, 128, 255])[CLASSES], palette=list(range(256)) * 3),
    ],
    ids=["grey", "grey as RGB", "grey with a palette", "indices of a palette"],
)
def test_grey_levels_give_their_classes(data):
    np.testing.assert_array_equal(Mask(colors={0: 0, 128: 1, 255: 2})(data), CLASSES)


def test_colours_may_share_a_class_or_be_ignored():
    decoder = Mask(colors={COLOURS[0]: -1, COLOURS[1]: "thing", COLOURS[2]: "thing"}, ignore_index=-1)
    assert (decoder(RGB).tolist(), decoder.classes) == ([[-1, 0, 0, 0], [0, 0, -1, 0]], ("thing",))


def test_a_colour_that_the_table_lacks_is_a_bad_sample_even_if_resizing_would_miss_it(tmp_path):
    (path := tmp_path / "odd.png").write_bytes(encoded(RGB))
    dataset = pr.Dataset({"mask": pr.Field([path], Mask(1, colors=COLOURS[:2]))})
    with pytest.raises(pr.SampleError, match=r"odd\.png.*colour \(0, 128, 192\) at x=3, y=0; 3 of the mask's 8"):
        dataset[0]


def test_the_colours_of_a_jpeg_are_put_down_to_its_compression():
    with pytest.raises(pr.DataError, match=r"JPEG.*PNG"):
        Mask(colors=COLOURS)(encoded(np.uint8(COLOURS)[PERSON], "JPEG"))


def test_a_class_without_a_name_is_refused_unless_it_is_ignored():
    with pytest.raises(pr.DataError, match=r"holds 255 at x=1, y=0.*ignore_index=255"):
        Mask(classes=NAMES)([[2, 255]])
    assert Mask(classes=NAMES, ignore_index=255)([[2, 255]]).tolist() == [[2, 255]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ignore_index": [255, 0]}, "one whole number"),
        ({"ignore_index": 1, "threshold": 127}, "1 is a class"),
        ({"colors": COLOURS, "threshold": 127}, "one of them"),
        ({"colors": [(0.5, 0, 0)]}, "for a colour"),
        ({"colors": {"red": 1}}, "for a colour"),
        ({"colors": []}, "list of colours"),
        ({"colors": [(0, 0, 0), (0, 0, 0)]}, "two classes"),
        ({"colors": {0: "sky", 1: 0}}, "by name and others by number"),
        ({"colors": {0: "sea"}, "classes": NAMES}, "'sea'"),
        ({"colors": {0: -1}}, "ignore_index"),
        ({"one_hot": 4, "classes": NAMES}, "Name them all"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(settings, message):
    with pytest.raises(pr.DataError, match=message):
        Mask(**settings)


@pytest.mark.parametrize(("ignored", "planes"), [(255, [[1, 0, 0], [0, 1, 0]]), (0, [[0, 0, 0], [0, 1, 0]])])
def test_an_ignored_pixel_has_no_plane(ignored, planes):
    assert Mask(one_hot=2, ignore_index=ignored)([[0, 1, ignored]])[:, 0].tolist() == planes


PADDING = {
    "fit": [],
    "Pad": [T.Pad(3)],
    "crops": [T.RandomScale((0.5, 0.8)), T.RandomCrop(24, pad_if_needed=True), T.CenterCrop(28)],
    "warps": [T.RandomRotation(40), T.RandomHorizontalFlip(), T.RandomAffine(9, (0.3, 0.3)), T.RandomPerspective(1)],
}


@pytest.mark.parametrize("route", ["fused", "cached", "mapped", "joined"])
@pytest.mark.parametrize("chain", PADDING)
@pytest.mark.parametrize(
    "settings", [{}, {"one_hot": 2}, {"threshold": 127}, {"threshold": 127, "one_hot": 2}], ids=str
)
@pytest.mark.parametrize("ignored", [255, -100, None])
def test_the_padding_is_ignored_wherever_the_image_has_it(cache_dir, route, chain, settings, ignored):
    fitting = {"size": (30, 30), "fit": "pad"} if chain == "fit" else {}
    masks = pr.Field([WHITE[..., 0] // 255] * 3, Mask(**fitting, **settings, ignore_index=ignored))
    dataset = pr.Dataset({"image": pr.Field([WHITE] * 3, Image(**fitting)), "mask": masks})
    routes = {
        "cached": dataset.cache,
        "mapped": lambda: dataset.map(np.copy, "mask"),
        "joined": lambda: dataset + dataset,
    }
    images, masks = routes.get(route, lambda: dataset)().transform(PADDING[chain]).fetch([0, 1, -1])
    inside = images[:, 0] > 0.5
    assert 0 < inside.mean() < 1
    if "one_hot" in settings:
        np.testing.assert_array_equal(masks, np.stack([~inside & (ignored is None), inside], axis=1))
    else:
        np.testing.assert_array_equal(masks, np.where(inside, 1, ignored or 0))


def test_a_mask_too_narrow_for_its_padding_is_refused():
    dataset = pr.Dataset({"mask": pr.Field([CLASSES], Mask(ignore_index=-1))}).map(np.uint8, "mask")
    with pytest.raises(pr.SampleError, match="uint8, which cannot hold ignore_index=-1"):
        dataset.transform(T.Pad(1))[0]


@pytest.mark.parametrize("other", [None, -1])
def test_joined_datasets_must_agree_on_what_is_ignored(other):
    one, two = (pr.Dataset({"mask": pr.Field([CLASSES], Mask(ignore_index=value))}) for value in (255, other))
    for parts in ([one, two], [two, one]):
        with pytest.raises(pr.DataError, match="same ignore_index="):
            pr.concat(parts)
