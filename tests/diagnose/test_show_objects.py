import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.font_manager import fontManager

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.schema import Spec
from tests.datasets.annotated.drawn import COLOURS, found_box, rectangles
from tests.diagnose.declared import Declared, scene

BOX, SQUARE = [10, 20, 30, 36], [[5, 5], [25, 5], [25, 15], [5, 15]]


def outlines(axes):
    """The bounds of each drawn outline, in the dataset's coordinates."""
    paths = [path.vertices + 0.5 for drawn in axes.findobj(PolyCollection) for path in drawn.get_paths()]
    return [[*path.min(axis=0), *path.max(axis=0)] for path in paths]


def dots(axes):
    return [(place + 0.5).tolist() for drawn in axes.findobj(PathCollection) for place in np.array(drawn.get_offsets())]


def tags(axes):
    axes.figure.savefig(io.BytesIO())
    return [text.get_text() for text in axes.texts if text.get_bbox_patch()]


@pytest.mark.filterwarnings("ignore:.*is left out")
@pytest.mark.parametrize(
    "wrap",
    [
        lambda dataset: dataset,
        lambda dataset: dataset.transform(T.RandomHorizontalFlip(1), T.Resize((80, 50)), T.Normalize(0.5, 0.2)),
        lambda dataset: pr.mix([dataset]).transform(T.RandomVerticalFlip(1)),
        lambda dataset: dataset.as_dicts().map(lambda sample: sample),
    ],
    ids=["plain", "transformed", "stream", "mapped"],
)
def test_each_box_is_drawn_around_what_was_painted_with_its_name(tmp_path, wrap):
    figure = wrap(rectangles(tmp_path, 4)).show()
    assert sorted(len(outlines(axes)) for axes in figure.axes) == [0, 1, 2, 3]
    for axes in figure.axes:
        pixels = np.asarray(axes.images[0].get_array()) / 255
        for name, box in zip(tags(axes), outlines(axes), strict=True):
            np.testing.assert_allclose(box, found_box(pixels[..., COLOURS.index(name)]), atol=1)
        assert axes.get_title() == "" and axes.get_xlim() == (-0.5, pixels.shape[1] - 0.5)


def test_a_box_keeps_its_place_on_a_thinned_picture():
    [axes] = scene((1000, 2100), boxes=[[[1800, 100, 2000, 300]]]).show().axes
    assert outlines(axes) == [[1800, 100, 2000, 300]] and axes.get_xlim() == (-0.5, 2099.5)


def test_padding_is_not_drawn():
    boxes = [[BOX, [0] * 4, [1, 1, 5, 5]]]
    [axes] = scene(boxes=boxes, labels=[[1, 0, -1]], classes=("cat", "$dog_$")).show().axes
    assert (outlines(axes), tags(axes)) == ([BOX], ["$dog_$"])
    [axes] = scene(polygons=[[[*SQUARE, [0, 0], [0, 0]], [[0, 0]] * 6]]).show().axes
    assert outlines(axes) == [[5, 5, 25, 15]]


def test_a_users_labels_need_no_role_and_no_names():
    dataset = pr.Dataset({"image": np.zeros((1, 40, 60, 3), np.uint8), "boxes": [[BOX]], "labels": [[7]], "n": [3]})
    [axes] = pr.as_dataset(dataset, roles={"boxes": "boxes"}).show().axes
    assert (outlines(axes), tags(axes), axes.get_title()) == ([BOX], ["7"], "n: 3")


def test_texts_are_written_and_ignored_regions_are_dashed():
    polygons = [[SQUARE, np.add(SQUARE, 20).tolist()], []]
    first, second = scene(polygons=polygons, texts=[["a\x1b", "###"], []], ignored=[[False, True], []]).show().axes
    assert tags(first) == ["a\\x1b", "###"] and tags(second) == outlines(second) == []
    [drawn] = first.findobj(PolyCollection)
    assert [dashes is not None for _, dashes in drawn.get_linestyle()] == [False, True]
    assert len({*map(tuple, drawn.get_edgecolor())}) == 2


def test_only_visible_points_are_drawn_with_their_own_names():
    points = [[[[12, 22, 2], [15, 25, 0], [20, 30, 1]], [[0] * 3] * 3]]
    dataset = scene(
        boxes=[[BOX, [0] * 4]], labels=[[0, -1]], points=points, classes=("person",), point_names=("eye", "ear", "chin")
    )
    [axes] = dataset.show().axes
    assert (dots(axes), tags(axes)) == ([[12, 22], [20, 30]], ["person"])
    [key] = axes.figure.legends
    assert [text.get_text() for text in key.get_texts()] == ["eye", "ear", "chin"]
    colours = [key.get_lines()[number].get_color() for number in (0, 2)]
    np.testing.assert_array_equal(axes.findobj(PathCollection)[0].get_facecolor(), colours)


def test_points_without_objects_or_visibility_are_drawn():
    [axes] = scene(points=[[[3, 4], [np.nan, 1], [8, 9]]]).show().axes
    assert dots(axes) == [[3, 4], [8, 9]]


def test_names_stay_inside_the_picture():
    [axes] = scene(boxes=[[[0, 0, 9, 9], [57, 38, 70, 50]]], texts=[["top left", "bottom right"]]).show().axes
    assert len(tags(axes)) == 2
    frame = axes.get_window_extent().padded(1)
    assert all(frame.contains(*corner) for text in axes.texts for corner in text.get_window_extent().get_points())


def test_a_crowded_picture_has_every_box_but_no_name_over_another():
    corners = np.random.default_rng(0).uniform(0, 35, (500, 2))
    [axes] = scene(boxes=[np.hstack([corners, corners + 5])], labels=[[0] * 500], classes=("person",)).show().axes
    assert len(outlines(axes)) == 500 and 20 < len(tags(axes)) <= 100
    frames = [text.get_window_extent().padded(-1) for text in axes.texts]
    assert all(frame.count_overlaps(frames) == 1 for frame in frames)


def test_chinese_names_use_an_installed_font(monkeypatch):
    font = replace(fontManager.ttflist[0], name="Noto Sans CJK SC")
    monkeypatch.setattr(fontManager, "ttflist", [font])
    [text] = scene(boxes=[[BOX]], labels=[[0]], classes=("猫",)).show().axes[0].texts
    assert text.get_text() == "猫" and "Noto Sans CJK SC" in text.get_fontfamily()


def test_what_cannot_be_drawn_is_a_caption():
    [axes] = scene(boxes=[[[1, 2, 3, 4, 5]]]).show().axes
    assert outlines(axes) == [] and axes.get_title() == "boxes: float32 (1, 5)"
    [axes] = scene(boxes=[[BOX]], labels=[[0, 1]], classes=("cat", "dog")).show().axes
    assert outlines(axes) == [BOX] and axes.get_title() == "labels: [cat, dog]"


def test_objects_without_their_picture_make_a_table():
    dataset = scene(points=[np.ones((9, 17, 3))], labels=[[1] * 9], classes=("cat", "dog")).select("points", "labels")
    [table] = dataset.show().axes[0].tables
    assert [table[1, n].get_text().get_text() for n in (0, 1)] == [
        "[dog, dog, dog, dog, dog, dog, …]",
        "float32 (9, 17, 3)",
    ][::-1]


def test_per_class_goes_by_the_objects_and_not_by_padding_or_points():
    dataset = scene(
        points=[np.ones((2, 1, 3))] * 3,
        boxes=[[BOX] * 2] * 3,
        labels=[[-1, -1], [1, -1], [0, 1]],
        classes=("cat", "dog"),
        point_names=("eye",),
    )
    shown = [tags(axes) for axes in dataset.show(per_class=1).axes]
    assert shown == [["cat", "dog"], ["dog"]]


def test_the_table_of_fields_does_not_take_the_first_samples_count(tmp_path):
    html = rectangles(tmp_path, 2)._repr_html_()
    assert all(part in html for part in (">(N, 4)<", ">(N,)<", ">int64<", ">boxes<"))


def masked(mask, **settings):
    spec = Spec("mask", dtype=mask.dtype.name, **settings)
    return scene(mask=pr.Field([mask], Declared(spec))).show().axes[0]


@pytest.mark.parametrize("one_hot", [None, 3])
def test_a_mask_has_names_in_its_regions_and_stripes_where_it_is_ignored(one_hot):
    mask = np.zeros((40, 60), np.int64)
    mask[10:30, 20:40], mask[:, 50:] = 2, 255
    planes = mask if one_hot is None else np.float32(mask == np.arange(3)[:, None, None])
    axes = masked(planes, classes=("_background_", "cat", "dog"), ignore_index=255, one_hot=one_hot)
    assert tags(axes) == ["dog"] and np.allclose(axes.texts[0].get_position(), (29.5, 19.5), atol=1)
    colours = np.asarray(axes.images[1].get_array())
    assert not colours[:, :20].any() and len(np.unique(colours[10:30, 20:40].reshape(-1, 4), axis=0)) == 1
    assert np.unique(colours[:, 50:, :3].reshape(-1, 3), axis=0).tolist() == [[0] * 3, [255] * 3]


def test_a_first_class_that_is_no_background_is_tinted_too():
    axes = masked(np.zeros((40, 60), np.int64), classes=("road", "sky"))
    assert tags(axes) == ["road"] and np.asarray(axes.images[1].get_array())[..., 3].all()
