"""What an export refuses, and that it then leaves everything as it was."""

import errno

import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.exporting import classification, pictures
from tests.datasets.pictures import listed, paint
from tests.exporting import sources


@pytest.fixture
def pets(tmp_path):
    """Whatever a test does, the files are the same afterwards."""
    paint(tmp_path / "pets", {f"{name}/{n}.png": n for name in ("cat", "dog") for n in range(2)})
    sources.voc(tmp_path / "voc"), sources.ocr_regions(tmp_path / "ocr")
    (tmp_path / "empty").mkdir()
    before = set(tmp_path.rglob("*"))
    yield tmp_path / "pets"
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("pets/out", "lies in the source"),
        ("voc", "not empty"),
        ("voc/train.txt", "a file"),
    ],
)
@pytest.mark.parametrize("opened", [str, lambda path: pr.ImageFolder(path).subset([0])])
def test_a_folder_that_is_in_use_is_refused(pets, opened, out, message):
    with pytest.raises(pr.DataError, match=message):
        pr.export(opened(pets), "list", pets.parent / out)


def test_a_link_does_not_hide_the_source(pets, tmp_path_factory, link):
    link(other_name := tmp_path_factory.mktemp("links") / "pets", pets)
    for source in pets, pr.ImageFolder(pets).subset([0]):
        with pytest.raises(pr.DataError, match="lies in the source"):
            pr.export(source, "list", other_name / "cat/a/b")


def test_the_root_of_an_annotated_dataset_is_its_source(pets):
    with pytest.raises(pr.DataError, match="lies in the source"):
        pr.export(pr.VOC(pets.parent / "voc"), "coco", pets.parent / "voc/out")


def test_an_export_may_lie_beside_a_list_and_fill_the_working_folder(tmp_path, monkeypatch):
    path = listed(paint(tmp_path, {"cat/1.png": 1, "dog/1.png": 2}), "cat/1.png 0\ndog/1.png 1")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    assert sorted(entry.name for entry in pr.export(path, "list", ".").iterdir()) == [
        "images",
        "label_list.txt",
        "train.txt",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pets: pets.transform(pr.transforms.RandomHorizontalFlip()), "map or transform"),
        (lambda pets: pets + pets.map(lambda label: 1 - label, "label"), "map or transform"),
        (lambda pets: pets.materialize(), "copies picture files"),
        (lambda pets: pets.select("label"), "copies picture files"),
        (lambda pets: pets.select("image"), "needs a label"),
        (lambda pets: pr.mix([pets]), "copies picture files"),
        (lambda pets: pets.subset([]), "no samples"),
    ],
)
def test_a_dataset_that_is_not_its_files_is_refused(pets, change, message):
    with pytest.raises(pr.DataError, match=message):
        pr.export(change(pr.ImageFolder(pets)), "list", pets.parent / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pets --to coco", 'Export it to "list"'),
        ("ocr --to coco", "PaddleOCR reads"),
        ("gone --to list", "gone: No such file"),
        ("pets --to list --split 0.5 0.2", "add up to 1"),
        ("pets --to list --split nan 1", "add up to 1"),
        ("pets --to list --split 0.99 0.01", "none for val"),
        ("pets --to list --split .25 .25 .25 .25", "train, val and perhaps test"),
    ],
)
def test_a_mistake_in_the_command_is_one_message(pets, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(pets.parent)
    assert main(["export", *arguments.split(), "--out", "new/out"]) == 2
    assert message in capsys.readouterr().err


def test_bad_samples_are_named_and_nothing_is_left(tmp_path):
    root = paint(tmp_path / "data", {"1.png": 1, "2.png": 2, "4.png": 4})
    (root / "2.png").write_bytes((root / "2.png").read_bytes()[:40])
    path = listed(root, "1.png 0\n2.png 1\n3.png 1\n4.png -1")
    named = r"(?s)sample 1 \(train.txt line 2\).*cut short.*line 3.*3\.png does not exist.*line 4.*label is -1.*Nothing"
    with pytest.raises(pr.SampleError, match=named) as caught:
        pr.export(path, "list", tmp_path / "new/out")
    assert (caught.value.index, caught.value.path) == (1, str(root / "2.png")) and list(tmp_path.iterdir()) == [root]


@pytest.mark.parametrize("out", ["empty", "new/out"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("writer", [(pictures, "write_new"), (classification, "write_lines")])
def test_a_full_disk_or_an_interruption_leaves_nothing(pets, monkeypatch, writer, error, out):
    write = getattr(*writer)

    def failing(*arguments):
        write(*arguments)
        raise error

    monkeypatch.setattr(*writer, failing)
    with pytest.raises(type(error)):
        pr.export(pets, "list", pets.parent / out)
