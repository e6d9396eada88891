import io
import itertools

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import paddle
import PIL.Image
import pytest
from matplotlib.collections import LineCollection
from nbclient import NotebookClient

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.decoders import Image, Joints, Label, Mask

PHOTOS = np.random.default_rng(0).integers(40, 200, (3, 20, 30, 3), np.uint8)


def pets(**settings):
    return pr.Dataset(
        {"image": pr.Field(PHOTOS, Image(**settings)), "label": pr.Field(["dog", "$x_$", "cat"], Label())}
    )


def titles(figure):
    figure.savefig(io.BytesIO())  # Mathtext fails only when it is drawn.
    return [axes.get_title() for axes in figure.axes]


def cells(figure):
    figure.savefig(io.BytesIO())
    [table] = figure.axes[0].tables
    return {place: cell.get_text().get_text() for place, cell in table.get_celld().items()}


def colour_at(figure, x, y):
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())
    column, row = figure.axes[0].transData.transform((x, y))
    return pixels[len(pixels) - 1 - int(row), int(column), :3].tolist()


def test_captions_give_class_names_as_plain_text_and_pyplot_is_left_alone():
    before = plt.get_fignums()
    assert titles(pets().show()) == ["label: dog", "label: $x_$", "label: cat"]
    assert plt.get_fignums() == before


def test_an_image_folder_shows_its_class_names(tmp_path):
    for name in ("ant", "bee"):
        (tmp_path / name).mkdir()
        PIL.Image.fromarray(PHOTOS[0]).save(tmp_path / name / "1.png")
    assert titles(pr.ImageFolder(tmp_path).show()) == ["label: ant", "label: bee"]


def footers(figure):
    return [text.get_text() for axes in figure.axes for text in axes.texts]


@pytest.fixture
def insects(tmp_path):
    for shade, name in enumerate(["ant/a1", "ant/a2", "ant/a3", "bee/$b_$", "fly/f1", "fly/" + "f" * 50 + "2"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        PIL.Image.new("L", (9, 9), 40 * shade).save(tmp_path / f"{name}.png")
    return tmp_path


def test_per_class_shows_every_class_with_the_right_file_names(insects):
    figure = pr.ImageFolder(insects).show(per_class=2)
    assert titles(figure) == [f"label: {name}" for name in ("ant", "ant", "bee", "fly", "fly")]
    assert footers(figure) == ["a1.png", "a2.png", "$b_$.png", "f1.png", "…" + "f" * 24 + "2.png"]
    assert [axes.images[0].get_array().max() for axes in figure.axes] == [0, 40, 120, 160, 200]


def test_file_names_follow_a_subset(insects):
    assert footers(pr.ImageFolder(insects).subset([4, 2, 0]).show(2)) == ["f1.png", "a3.png"]


def test_a_name_that_is_in_the_caption_is_not_repeated(insects):
    figure = pr.Images(insects).show(1)
    assert (titles(figure), footers(figure)) == (["name: ant/a1.png"], [])


def test_letters_that_no_font_has_give_one_warning():
    figure = pr.Dataset({"text": ["\U00013000\U00013001\U00013002"]}).show()  # Hieroglyphs.
    with pytest.warns(UserWarning, match="No installed font") as caught:
        figure.savefig(io.BytesIO())
    assert len(caught) == 1


def test_the_command_points_to_per_class_and_draws_it(insects, tmp_path, capsys):
    command = ["show", str(insects), "--out", str(out := tmp_path / "grid.svg")]
    assert main([*command, "-n", "2"]) == 0
    assert "--per-class" in capsys.readouterr().out and "f1.png" not in out.read_text("utf-8")
    assert main([*command, "--per-class", "1"]) == 0
    assert "f1.png" in out.read_text("utf-8")


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        ([1, 0, 1, 0], "10"),
        (["b", "b", "a", "c"], "203"),
        ([1.0, 0.0, 0.0, 0.0], "10"),
        ([[2, 2], [], [0, 2], [1]], "230"),
    ],
)
def test_per_class_takes_numbers_text_and_lists_of_labels(labels, rows):
    found = cells(pr.Dataset({"row": range(4), "label": labels}).show(per_class=1))
    assert "".join(text for (row, column), text in found.items() if row and not column) == rows


def test_per_class_says_when_the_classes_do_not_fit():
    with pytest.warns(UserWarning, match="2 of the 3 classes"):
        figure = pr.Dataset({"label": np.arange(300) % 3}).show(per_class=100)
    assert len(figure.axes[0].tables[0].get_celld()) == 201


@pytest.mark.parametrize("fields", [{"x": [1]}, {"label": [0.5]}])
def test_per_class_needs_classes(fields):
    with pytest.raises(pr.DataError, match="per_class needs"):
        pr.Dataset(fields).show(per_class=1)


def test_per_class_of_an_empty_dataset_says_so():
    assert "There are no samples." in [*cells(pets().subset([]).show(per_class=1)).values()]


@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_a_large_picture_is_thinned_but_keeps_its_coordinates(layout):
    photo = np.zeros((1, 1000, 2100, 3), np.uint8)
    photo[0, 100:300, 1800:2000] = 255
    figure = pr.Dataset({"image": pr.Field(photo, Image(layout=layout, dtype="uint8"))}).show()
    assert figure.axes[0].images[0].get_array().shape == (250, 525, 3)
    assert (colour_at(figure, 1900, 200), colour_at(figure, 400, 200)) == ([255] * 3, [0] * 3)


@pytest.mark.parametrize(
    "make",
    [
        pets,
        lambda: pets(layout="HWC", dtype="uint8"),
        lambda: pets().transform(pr.transforms.Normalize([0.4, 0.5, 0.6], [0.1, 0.2, 0.3])),
        lambda: pets().map(lambda image: paddle.to_tensor(image * 255), "image"),
        lambda: pets(layout="HWC", dtype="uint8").map(PIL.Image.fromarray, "image"),
        lambda: pr.from_reader(lambda: iter(PHOTOS)),
    ],
    ids=["chw", "hwc", "normalised", "tensor", "pillow", "stream"],
)
def test_an_image_has_its_natural_colours(make):
    np.testing.assert_array_equal(make().show(1).axes[0].images[0].get_array(), PHOTOS[0])


def test_an_unknown_range_is_stretched():
    drawn = pets().map(lambda image: 9 * image - 4, "image").show(1).axes[0].images[0].get_array()
    assert (drawn.min(), drawn.max()) == (0, 255)


@pytest.mark.parametrize("one_hot", [None, 2])
@pytest.mark.parametrize("size", [None, (20, 30)])
def test_masks_and_joints_lie_where_they_are(one_hot, size):
    mask, joints = np.zeros((2, 1, 40, 60), np.uint8)
    mask[0, 4:16, 4:20], joints[0, 30, 50] = 1, 1
    dataset = pr.Dataset(
        {
            "image": pr.Field(np.zeros((1, 40, 60, 3), np.uint8), Image()),
            "mask": pr.Field(mask, Mask(size, one_hot=one_hot)),
            "joints": pr.Field(joints, Joints(size)),
        }
    )
    figure = dataset.show()
    assert max(colour_at(figure, 10, 10)) > 50 and max(colour_at(figure, 50, 30)) > 50
    assert colour_at(figure, 50, 10) == colour_at(figure, 10, 30) == colour_at(figure, 10, 23.5) == [0, 0, 0]
    assert min(max(colour_at(figure, 10, y) for y in np.linspace(14, 17, 20))) > 120  # The outline.


def test_the_flat_digits_of_a_fluid_reader_are_pictures():
    figure = pr.MNIST(pr.sample_data("mnist"), mode="test", flat=True).show(2)
    assert figure.axes[0].images[0].get_array().shape == (28, 28, 3)


@pytest.mark.parametrize(
    ("shape", "bones"),
    [((30, 75), [24]), ((5, 30, 75), [24]), ((30, 150), [24, 24]), ((30, 54), [17]), ((30, 1, 17, 3), [16])],
)
def test_a_clip_is_a_strip_of_stick_figures(shape, bones):
    clips = pr.Field(np.random.default_rng(0).normal(size=(1, *shape)), role="skeleton")
    figure = pr.Dataset({"clip": clips, "label": [4]}).show()
    assert titles(figure) == ["label: 4"]
    assert [len(lines.get_segments()) for lines in figure.findobj(LineCollection)] == [7 * count for count in bones]


def test_clips_with_no_body_or_unknown_joints_are_still_drawn():
    clips = pr.Field([np.zeros((4, 75)), np.ones((4, 5, 3)), np.full((4, 75), np.nan)], role="skeleton")
    assert titles(pr.Dataset({"clip": clips, "n": [0, 1, 2]}).show()) == ["n: 0", "n: 1", "n: 2"]


def test_text_and_numbers_make_a_table():
    dataset = pr.Dataset({"$a^$": ["$5 or $6_\n", "x" * 500], "v": [[0.5, 2], [1, 2]], "raw": [b"\xff", b""]})
    found = cells(dataset.show())
    assert [found[0, 0], found[1, 0], found[1, 1], found[1, 2]] == ["$a^$", "$5 or $6_\\n", "[0.5, 2]", "b'\\xff'"]
    assert found[2, 0] == "x" * 59 + "…"


def test_a_wide_table_says_what_it_leaves_out():
    assert cells(pr.Dataset({f"c{number}": [number] for number in range(100)}).show())[0, 14] == "86 more"


def test_only_the_start_of_an_endless_stream_is_read():
    assert list(cells(pr.from_reader(itertools.count).show(2)).values()) == ["field_0", "0", "1"]


def test_an_empty_dataset_says_so():
    assert "There are no samples." in [*cells(pets().subset([]).show()).values()]


@pytest.mark.parametrize("n", [0, 1.5, 10**9])
def test_a_count_that_cannot_be_drawn_is_refused(n):
    with pytest.raises(pr.DataError, match=r"^n "):
        pr.from_reader(itertools.count).show(n)


def test_the_table_of_fields_is_escaped_and_draws_no_random_number():
    dataset = pr.Dataset({"<b>x</b>": pr.Field(PHOTOS, Image()), "y": pr.Field(["<i>"] * 3, Label())})
    np.random.seed(0)
    html = dataset.transform(pr.transforms.RandomCrop(8))._repr_html_()
    assert np.random.random() == np.random.RandomState(0).random()
    assert all(part in html for part in (">&lt;b&gt;x&lt;/b&gt;<", ">float32<", ">(3, 8, 8)<", "Image(", ">image<"))
    assert "<i>" not in html and "<b>x" not in html


def test_the_table_of_fields_reports_a_bad_first_sample():
    html = pr.Dataset({"image": pr.Field(["<gone>.jpg"], Image())})._repr_html_()
    assert "cannot be loaded" in html and "&lt;gone&gt;.jpg" in html


@pytest.mark.slow
def test_a_notebook_shows_each_figure_once():
    setup = "import paddle_readers as pr; ds = pr.Dataset({'x': [1, 2]})"
    sources = [setup, "ds.show()", "figure = ds.show()", "figure", "%matplotlib inline\nds.show()", "ds"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=120).execute()
    kinds = [
        [kind for out in cell.outputs for kind in out.get("data", ()) if kind != "text/plain"]
        for cell in notebook.cells
    ]
    assert kinds == [[], *[["image/png"]] * 4, ["text/html"]]
