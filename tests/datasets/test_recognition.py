"""A path is read as what it holds, and a dataset that is given another's files names the right one."""

import gzip
import json
import warnings
import zipfile

import pandas as pd
import pytest
import webdataset
from PIL import Image

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.datasets.recognition.paths import open_path, recognise
from tests.datasets.pictures import listed, packed, paint, pairs
from tests.exporting import sources
from tests.exporting.sources import REGIONS, put

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*which is a guess")

FORMATS = [
    (sources.coco, "COCO"),
    (sources.voc, "VOC"),
    (sources.yolo, "YOLO"),
    (sources.labelme, "LabelMe"),
    (sources.masks, "SegmentationList"),
    (sources.ocr_regions, "OCRDetection"),
    (sources.ocr_texts, "OCRRecognition"),
]


@pytest.mark.parametrize(("write", "kind"), FORMATS)
def test_a_root_and_its_main_file_are_recognised_also_in_a_zip(tmp_path, write, kind):
    file = write(root := tmp_path / "data")
    archive = packed(root, "zip")
    for target in (root, archive, archive / "data", file, archive / file.relative_to(tmp_path)):
        dataset = open_path(target)
        assert type(dataset).__name__ == kind, target
        assert [path[-5:] for path in dataset.paths] == ["a.png", "b.png"][target.name == "b.json" :], target
        assert len(list(dataset)) == len(dataset)


@pytest.mark.parametrize(("write", "kind"), FORMATS)
def test_check_and_show_say_how_they_read_a_root(tmp_path, capsys, write, kind):
    write(root := tmp_path / "data")
    assert main(["check", str(root), "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["samples"] == 2 and f"Reading it as pr.{kind}(" in printed.err
    assert main(["show", str(root), "--out", str(tmp_path / "grid.png")]) == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(("write", "kind"), [FORMATS[n] for n in (0, 1, 2, 3, 5, 6)])
def test_a_file_is_recognised_as_windows_saves_it(tmp_path, write, kind, encoding):
    file = write(tmp_path)
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    assert recognise(file).kind == kind


def test_voc_ids_and_yolo_without_a_yaml_are_recognised(tmp_path):
    sources.voc(tmp_path / "voc"), sources.yolo(tmp_path / "yolo").unlink()
    assert type(open_path(tmp_path / "voc/ImageSets/Main/train.txt")) is pr.VOC
    assert type(open_path(tmp_path / "yolo")) is pr.YOLO


def test_a_root_with_boxes_and_masks_gives_what_is_asked_for(tmp_path):
    sources.voc(tmp_path)
    paint(tmp_path, {f"Segmentation{kind}/a.png": 1 for kind in ("Class", "Object")})
    assert recognise(tmp_path).kind == "VOC"
    assert recognise(tmp_path, masks=True).paths == (tmp_path / "JPEGImages", tmp_path / "SegmentationClass")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cat/1.xml", "<annotation/>"),
        ("cat/1.json", '{"shapes": []}'),
        ("cat/1.txt", "0 .5 .5 .1 .1"),
        ("about.json", '{"images": [], "categories": []}'),
        ("settings.yaml", "names: [cat, dog]"),
        ("train.txt", "cat/1.png\tcat\ndog/2.png\tdog"),
    ],
)
def test_a_stray_file_does_not_turn_class_folders_into_annotations(tmp_path, name, text):
    put(paint(tmp_path, {"cat/1.png": 1, "dog/2.png": 2, "dog/3.png": 3}) / name, text)
    assert type(open_path(tmp_path)) is pr.ImageFolder


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([f"word {n}" for n in "abcdefghijkl"], pr.OCRRecognition),
        (["cat", "dog"] * 6, pr.ImageList),
        ([f"{n:03}" for n in range(12)], pr.ImageList),
        (["13800138000", "7"], pr.OCRRecognition),
    ],
)
def test_texts_are_told_from_classes(tmp_path, labels, kind):
    path = listed(paint(tmp_path, {"a.png": 1}), "".join(f"a.png\t{label}\n" for label in labels))
    assert type(open_path(path)) is kind


def test_only_the_start_of_a_large_file_is_read(tmp_path):
    text = json.dumps({"info": {"shapes": "}"}, "annotations": [{"id": n} for n in range(50_000)]}).encode()
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(text)[:-100])
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.json", text)
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"49999", b"spoil"))
    assert recognise(tmp_path / "cut.json.gz").kind == recognise(tmp_path / "a.zip/a.json").kind == "COCO"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("form", ["[\r\n%s,\r\n%s\r\n]", "%s\r\n%s\r\n"])
def test_json_records_are_read_as_records(tmp_path, form, encoding):
    text = form % ('{"images": 1, "annotations": "这个很好"}', '{"images": 2, "annotations": "质量不行"}')
    path = listed(tmp_path, text, encoding, "mnist_notes.json")
    assert [record["annotations"] for record in open_path(path)] == ["这个很好", "质量不行"]
    assert main(["check", str(path)]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}', "neither as COCO"),
        ("", "neither as COCO"),
        ('[{"a": 1},\n{"a" 2}]', "line 2: record 2: this is not valid JSON"),
        ('[{"a":' * 9999, "nesting"),
    ],
    ids=["object", "empty", "broken", "deep"],
)
def test_other_json_is_not_taken_for_damaged_mnist(tmp_path, text, message):
    with pytest.raises(pr.FormatError, match=message):
        list(open_path(put(tmp_path / "a.json", text)))


def write_records(folder, kind):
    """Write two files of six records, and return their paths."""
    folder.mkdir()
    paths = [folder / f"part-{number}.{kind}" for number in range(2)]
    frame = pd.DataFrame({"label": [0, 1] * 3, "text": [f"the review with the number {row}" for row in range(6)]})
    for path in paths:
        if kind == "parquet":
            frame.to_parquet(path)
        elif kind == "tsv":
            frame.to_csv(path, sep="\t", index=False)
        elif kind in ("tar", "tar.gz"):
            with webdataset.TarWriter(f"file:{path}") as shard:
                for row in range(6):
                    shard.write({"__key__": f"{path.name[:6]}-{row}", "png": Image.new("RGB", (8, 8)), "cls": row % 2})
        else:
            frame.to_json(path, orient="records", lines=kind != "json")
    return paths


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [
        *((suffix, pr.JSONLines) for suffix in ("jsonl", "jsonl.gz", "ndjson", "json")),
        ("parquet", pr.Parquet),
        *((suffix, pr.TarShards) for suffix in ("tar", "tar.gz")),
    ],
)
def test_check_and_show_take_records_as_a_file_a_folder_and_a_glob(tmp_path, capsys, suffix, kind):
    first, _ = write_records(folder := tmp_path / "data", suffix)
    put(paint(folder, {"banner.png": 1}) / "README.md", "# Reviews")
    targets = {first: 6, folder: 12, folder / "part-*": 12}
    for target, samples in (targets | ({folder / f"part-{{0..1}}.{suffix}": 12} if "tar" in suffix else {})).items():
        assert type(open_path(target, say=len)) is kind, target
        assert main(["check", str(target), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["samples"] == samples
    assert main(["show", str(folder), "-n", "2", "--out", str(tmp_path / "grid.png")]) == 0


def test_a_tar_of_class_folders_with_a_note_beside_each_picture_keeps_its_labels(tmp_path):
    names = [f"{kind}/{number}" for kind in ("cat", "dog") for number in range(3)]
    root = paint(tmp_path / "pets", {f"{name}.png": 1 for name in names})
    for name in names:
        put(root / f"{name}.json", '{"camera": "x"}')
    assert open_path(packed(root, "tar")).classes == ["cat", "dog"]


def test_check_says_so_when_it_takes_a_column_for_names_of_pictures(tmp_path, capsys):
    table = put(paint(tmp_path, {"photos/1.png": 1, "photos/3.png": 2}) / "train.csv", "a,b\n1,2\n3,4\n")
    assert main(["check", str(table)]) == 0 and "Reading it as pr.ImageTable" in capsys.readouterr().err


def test_check_lists_every_bad_record(tmp_path, capsys):
    assert main(["check", str(put(tmp_path / "a.jsonl", '{"a": 1}\n{"a" 2}\n{"a": 3}\n[4]\n'))]) == 1
    printed = capsys.readouterr().out
    assert "line 2" in printed and "line 4" in printed


def test_labelled_sentences_are_a_text_list_and_records_are_shown_by_class(tmp_path):
    [sentences, _], [records, _] = write_records(tmp_path / "a", "tsv"), write_records(tmp_path / "b", "json")
    assert type(open_path(sentences)) is pr.TextList
    for target in (sentences, records):
        assert main(["show", str(target), "--per-class", "1", "--out", str(tmp_path / "grid.png")]) == 0


def test_pictures_with_a_file_of_records_beside_them_stay_pictures(tmp_path):
    put(paint(tmp_path, {"cat/1.png": 1, "dog/2.png": 2}) / "metadata.jsonl", '{"file_name": "cat/1.png"}')
    assert type(open_path(tmp_path)) is pr.ImageFolder


@pytest.mark.parametrize(("write", "kind"), FORMATS[:6])
def test_image_folder_and_train_images_name_the_dataset_to_use(tmp_path, capsys, write, kind):
    file = write(root := tmp_path / "data")
    for target in (root, packed(root, "zip")):
        with pytest.raises((pr.FormatError, UserWarning), match=rf"pr\.{kind}\('.*data"):
            pr.ImageFolder(target)
    for target in (root, file):
        assert main(["train", "images", "--data", str(target)]) == 2
        assert f"pr.{kind}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("target", "kind"),
    [
        (" notes/a.xml", "VOC"),
        (" a.json", "LabelMe"),
        (" labels/a.txt", "YOLO"),
        (f"\t{REGIONS % 'a.png b'}", "OCRDetection"),
    ],
)
def test_annotations_are_no_labels_of_an_image_list(tmp_path, target, kind):
    with pytest.raises(pr.FormatError, match=rf"line 1: expected a label.*pr\.{kind}"):
        pr.ImageList(listed(paint(tmp_path, {"a.png": 1}), f"a.png{target}"))


def test_texts_of_digits_do_not_merge_in_silence_and_padded_class_numbers_work(tmp_path):
    paint(tmp_path, {"a.png": 1, "b.png": 2, "c.png": 3})
    path = listed(tmp_path, "a.png\t0012\nb.png\t012\nc.png\t12")
    with pytest.warns(UserWarning, match=r"line 2: .*'0012' and '012'.*pr\.OCRRecognition"):
        pr.ImageList(path)
    assert open_path(path)["text"] == ["0012", "012", "12"]
    assert pairs(pr.ImageList(listed(tmp_path, "a.png 007\nb.png 012\nc.png 007"))) == [(1, 7), (2, 12), (3, 7)]


def test_words_do_not_become_classes_in_silence(tmp_path):
    words = [f"word {letter}" for letter in "abcdefghijkl"]
    path = listed(paint(tmp_path, {"a.png": 1}), "".join(f"a.png\t{word}\n" for word in words))
    with pytest.warns(UserWarning, match=r"'word a'.*pr\.OCRRecognition"):
        assert pr.ImageList(path).classes == words
    assert pr.ImageList(path, classes=words).classes == words


def test_masks_that_are_named_unlike_their_pictures_are_paired_by_their_list(tmp_path):
    paint(tmp_path, {"images/a.png": 1, "masks/first.png": 2})
    with pytest.raises(pr.FormatError, match="none of its masks"):
        open_path(tmp_path)
    listed(tmp_path, "images/a.png masks/first.png")
    assert pairs(open_path(tmp_path)) == [(1, 2)]


def test_a_list_that_fails_for_any_reason_names_the_dataset_that_it_looks_made_for(tmp_path):
    crowded = listed(paint(tmp_path, {"a.png": 1}), "a.png\t" + json.dumps(json.loads(REGIONS % "exit") * 200))
    phones = listed(tmp_path, "a.png\t13800138000", name="phones.txt")
    for path, kind in ((crowded, "OCRDetection"), (phones, "OCRRecognition"), (sources.coco(tmp_path), "COCO")):
        with pytest.raises(pr.FormatError, match=rf"pr\.{kind}"):
            pr.ImageList(path)


def test_annotations_are_no_labels_of_a_table_unless_they_are_named_as_classes(tmp_path):
    table = listed(paint(tmp_path, {"a.png": 1}), "id,notes\na.png,notes/a.xml", name="a.csv")
    with pytest.raises(pr.FormatError, match=r"line 2: .*pr\.VOC"):
        pr.ImageTable(table)
    assert pairs(pr.ImageTable(table, classes=["notes/a.xml"])) == [(1, 0)]


@pytest.mark.parametrize(
    ("write", "folder"), [(sources.voc, "Annotations"), (sources.yolo, "labels"), (sources.yolo, "labels/train")]
)
def test_a_folder_of_annotation_files_alone_does_not_pass_as_text(tmp_path, capsys, write, folder):
    write(root := tmp_path / "data")
    for target in (root / folder, packed(root, "zip") / "data" / folder):
        assert main(["check", str(target)]) == 2
        assert "the folder that holds both" in capsys.readouterr().err


def test_a_folder_of_tables_that_look_like_yolo_stays_one(tmp_path):
    put(tmp_path / "parts/a.txt", "3 0.5 0.5 0.1 0.2\n1 0.5 0.5 0.1 0.2\n")
    assert type(open_path(tmp_path / "parts")) is pr.CSVDataset


def test_a_path_into_a_zip_is_checked_and_shown(tmp_path, capsys):
    put(paint(tmp_path / "comp", {"train/cat/a.png": 1, "train/dog/b.png": 2}) / "sizes.csv", "x,y\n1,2\n")
    inside = packed(tmp_path / "comp", "zip") / "comp"
    assert main(["check", str(inside / "train")]) == 0 and "cat: 1, dog: 1" in capsys.readouterr().out
    assert main(["show", str(inside / "train"), "--out", str(tmp_path / "grid.png")]) == 0
    assert list(open_path(inside / "sizes.csv")) == [(1, 2)]


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        (["a.txt", "b.txt", "log.jsonl"], pr.TextLineDataset),
        (["labels.txt", "train.jsonl"], pr.JSONLines),
        (["a.csv", "a.json", "b.json"], pr.CSVDataset),
    ],
)
def test_json_beside_the_data_does_not_take_its_place(tmp_path, names, kind):
    for name in names:
        (tmp_path / name).write_text('[{"a": 1}]\n' if "json" in name else "some words\n")
    assert type(open_path(tmp_path)) is kind


def test_check_gives_one_warning_of_a_guessed_encoding(tmp_path, capsys):
    (path := tmp_path / "a.txt").write_bytes("今天天气很好我们一起去公园散步\n".encode("gbk"))
    with warnings.catch_warnings():
        warnings.simplefilter("default")
        assert main(["check", str(path)]) == 0
    assert capsys.readouterr().err.count("which is a guess") == 1
