import ast
import shutil
import sys
from pathlib import Path

import pytest

import paddle_readers as pr
from tests.public_api import ATTRIBUTES, PAGE, render
from tests.support import run


def test_public_names_and_signatures_are_those_of_the_reference():
    assert render().splitlines() == PAGE.read_text(encoding="utf-8").splitlines()


@pytest.fixture
def objects(tmp_path, monkeypatch):
    """One real object of each kind that has listed attributes."""
    monkeypatch.chdir(tmp_path)
    shapes, people = pr.sample_data("shapes"), pr.sample_data("weight")
    for folder in ("pets/cat", "boxes"):
        Path(folder).mkdir(parents=True)
        shutil.copy(shapes / "000.jpg", f"{folder}/1.jpg")
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    texts = {
        "pets/list.txt": "cat/1.jpg\t0",
        "pets/table.csv": "id,label\ncat/1.jpg,cat",
        "pets/pairs.txt": "cat/1.jpg cat/1.png",
        "pets/regions.txt": "cat/1.jpg\t[]",
        "boxes/1.xml": f"<annotation><object><name>cat</name>{box}</object></annotation>",
        "boxes/1.txt": "0 0.5 0.5 0.5 0.5",
        "boxes/coco.json": '{"images": [{"id": 1, "file_name": "1.jpg"}], "annotations": [], "categories": []}',
        "table.csv": "size,label\n1.5,cat",
    }
    for name, text in texts.items():
        Path(name).write_text(text + "\n", encoding="utf-8")
    return {
        "ImageFolder": pr.ImageFolder("pets"),
        "ImageList": pr.ImageList("pets/list.txt"),
        "ImageTable": pr.ImageTable("pets/table.csv"),
        "Images": pr.Images("pets"),
        "SegmentationList": pr.SegmentationList("pets/pairs.txt"),
        "OCRRecognition": pr.OCRRecognition("pets/list.txt", charset=["0"]),
        "OCRDetection": pr.OCRDetection("pets/regions.txt"),
        "WeightDataset": pr.WeightDataset(people / "Train.csv", people / "images"),
        "COCO": pr.COCO("boxes/coco.json"),
        "VOC": pr.VOC("boxes"),
        "YOLO": pr.YOLO("boxes"),
        "LabelMe": pr.LabelMe(shapes),
        "TableDataset": pr.TableDataset("table.csv"),
        "TextList": pr.TextList(pr.sample_data("reviews")),
        "NTUDataset": pr.NTUDataset(pr.sample_data("ntu")),
        "DataLoader": pr.DataLoader([1, 2]),
        "check()": pr.check([1, 2]),
        "FormatError": pr.FormatError("It is empty."),
        "SampleError": pr.SampleError("It is empty."),
    }


def test_every_listed_attribute_exists(objects):
    listed = [(owner, name) for name, owners, _ in ATTRIBUTES for owner in owners]
    assert [(owner, name) for owner, name in listed if not hasattr(objects[owner], name)] == []


def test_type_checkers_see_every_lazy_name():
    tree = ast.parse(Path(pr.__file__).read_text(encoding="utf-8"))
    imported = {alias.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names} - {
        None
    }
    assert {name for name in imported if not name.startswith("_")} == set(pr.__all__)


def test_importing_the_package_imports_nothing_heavy():
    program = "import sys, paddle_readers; print(sorted({'paddle', 'numpy', 'cv2'} & set(sys.modules)))"
    assert run([sys.executable, "-c", program]).stdout.strip() == "[]"
