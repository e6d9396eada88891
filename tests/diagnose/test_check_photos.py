import json
import os
import shutil
import tracemalloc
from array import array

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.diagnose.picture_files import PictureTally


def save(path, seed, size=(64, 48), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)).save(path, **options)


@pytest.fixture
def pets(tmp_path):
    for number in range(12):
        save(tmp_path / "pets" / ("cat", "dog")[number // 6] / f"{number:02}.jpg", number)
    return tmp_path / "pets"


def test_sound_photos_of_one_size_give_nothing_to_say(pets):
    report = pr.check(pr.ImageFolder(pets))
    assert (report.samples, report.problems, report.warnings) == (12, [], [])


@pytest.mark.parametrize("odd", [1, 9])
def test_photos_of_many_sizes_are_a_note_even_if_most_share_one(pets, capsys, odd):
    for number in range(odd):
        save(pets / "dog" / f"odd{number}.png", 0, (20 + number, 30))
    assert main(["check", str(pets), "--json"]) == 0
    [note] = json.loads(capsys.readouterr().out)["warnings"]
    assert f"{odd + 1} sizes, from shape (3, 20, 30) to (3, 64, 48)" in note and "size=" in note
    assert pr.check(pr.ImageFolder(pets).transform(pr.transforms.Resize((8, 8)))).warnings == []
    assert pr.check(pr.ImageFolder(pets).map(lambda image, label: (image * 2, label))).warnings == [note]


@pytest.mark.parametrize(
    "make",
    [
        pr.ImageFolder,
        lambda root: pr.ImageFolder(root).transform(pr.transforms.RandomResizedCrop(16)),
        lambda root: pr.ImageFolder(root, size=8).map(lambda image, label: (image, int(label[0]))),
        lambda root: pr.ImageFolder(root, size=8).as_dicts(),
        lambda root: pr.ImageFolder(root, size=8).cache(root.parent / "cache"),
        lambda root: pr.ImageFolder(root).subset(range(1, 9)) + pr.ImageFolder(root).subset([0, 12]),
        lambda root: pr.ImageFolder(shutil.make_archive(root, "zip", root)),
    ],
    ids=["plain", "augmented", "in processes", "dicts", "cached", "joined views", "zip"],
)
def test_one_picture_in_two_classes_is_named_twice(pets, make):
    shutil.copy(pets / "cat" / "03.jpg", pets / "dog" / "copy.jpg")
    dataset = make(pets)
    [problem] = pr.check(dataset).problems
    assert problem.index == len(dataset) - 1 and problem.path.endswith("copy.jpg")
    assert "copy.jpg is in class 'dog', but the same picture is in class 'cat' as " in problem.message
    assert "03.jpg" in problem.message


def test_a_copy_is_found_whatever_its_metadata(pets):
    save(pets / "dog" / "copy.jpg", 3, comment="from the web")
    assert (pets / "dog" / "copy.jpg").read_bytes() != (pets / "cat" / "03.jpg").read_bytes()
    assert [problem.index for problem in pr.check(pr.ImageFolder(pets)).problems] == [12]


@pytest.mark.parametrize("make", [pr.ImageFolder, pr.Images])
def test_copies_within_a_class_or_without_classes_are_a_note(pets, make):
    for number in range(7):
        shutil.copy(pets / "cat" / "03.jpg", pets / "cat" / f"copy{number}.jpg")
    report = pr.check(make(pets))
    [note] = report.warnings
    assert report.ok and "7 repeated pictures" in note and note.endswith("and 2 more")
    assert f"{pets / 'cat' / 'copy0.jpg'} is the same as {pets / 'cat' / '03.jpg'}" in note


def test_copies_among_a_million_pictures_take_a_few_bytes_each():
    count = 1_000_000
    digests = np.random.default_rng(0).integers(0, 2**64, count, np.uint64)
    digests[[999_999, 500_000, 70]] = digests[[5, 5, 2]]
    tracemalloc.start()
    tally = PictureTally(array("I", range(count)), array("Q", digests.tobytes()), array("i", bytes(4 * count)))
    groups = [[index for index, _ in group] for group in tally.copies()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert groups == [[2, 70], [5, 500_000, 999_999]]
    assert peak < 40 * count


def test_every_damaged_jpeg_is_named_in_the_printed_report(pets, capfd):
    damaged = sorted(pets.glob("*/*.jpg"))[2:11]
    for path in damaged:
        PIL.Image.open(path).resize((300, 300)).save(path)
        data = path.read_bytes()
        path.write_bytes(data[:1200] + data[1600:])
    assert main(["check", str(pets)]) == 1
    printed = capfd.readouterr()
    assert "9 problems" in printed.out and all(str(path) in printed.out for path in damaged)
    assert printed.err == ""


def test_a_jpeg_with_unused_bytes_is_named_in_a_note(pets):
    path = pets / "cat" / "02.jpg"
    path.write_bytes(path.read_bytes()[:-2] + bytes(50) + b"\xff\xd9")
    report = pr.check(pr.ImageFolder(pets))
    assert report.ok and [note.splitlines()[1:] for note in report.warnings] == [[str(path)]]


def test_a_class_without_pictures_is_a_note_unless_only_the_start_was_read(pets):
    dataset = pr.ImageFolder(pets, classes=["cat", "dog", "eel"])
    assert pr.check(dataset).warnings == ["Field 'label' has no good sample of the class 'eel'."]
    assert pr.check(dataset, limit=3).warnings == []


@pytest.mark.parametrize("is_zipped", [False, True])
def test_the_command_says_when_it_reads_only_one_part(pets, tmp_path, capsys, is_zipped):
    for part in ("train", "test"):
        shutil.copytree(pets, tmp_path / "data" / part)
    target = shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data") if is_zipped else str(tmp_path / "data")
    assert main(["check", target]) == 0
    assert capsys.readouterr().err == f"Reading only the pictures in {os.path.join(target, 'train')}.\n"
