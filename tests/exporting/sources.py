"""One small dataset, in each format that people keep annotations in."""

import json

import PIL.Image

from tests.datasets.annotated.drawn import painted

SIZE, CLASSES = (40, 80), ["blue", "green"]
BOXES = {"a": [8, 10, 24, 30], "b": [40, 4, 72, 20]}
REGIONS = '[{"transcription": "%s", "points": [[1, 1], [9, 1], [9, 5], [1, 5]]}]'


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, PIL.Image.Image):
        content.save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def pictures(folder):
    for stem, box in BOXES.items():
        put(folder / f"{stem}.png", painted(SIZE, [box], [0]))


def coco_document(**extras):
    return {
        "images": [{"id": stem, "file_name": f"{stem}.png"} for stem in BOXES],
        "annotations": [
            {"id": n, "image_id": stem, "category_id": 7 * n, "bbox": [x1, y1, x2 - x1, y2 - y1], **extras}
            for n, (stem, (x1, y1, x2, y2)) in enumerate(BOXES.items())
        ],
        "categories": [{"id": 7 * n, "name": name} for n, name in enumerate(CLASSES)],
    }


def coco(root):
    pictures(root / "train2017")
    put(root / "annotations/captions_train2017.json", {"images": [], "annotations": []})
    put(root / "annotations/instances_a_val2017.json", {"images": [], "annotations": []})
    return put(root / "annotations/instances_train2017.json", coco_document())


def voc(root):
    pictures(root / "JPEGImages")
    for name, (stem, box) in zip(CLASSES, BOXES.items(), strict=True):
        corners = "".join(f"<{k}>{v}</{k}>" for k, v in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True))
        xml = f"<annotation><object><name>{name}</name><bndbox>{corners}</bndbox></object></annotation>"
        put(root / f"Annotations/{stem}.xml", xml)
    put(root / "ImageSets/Main/train.txt", "a\nb\n")
    return put(root / "train.txt", "".join(f"JPEGImages/{stem}.png Annotations/{stem}.xml\n" for stem in BOXES))


def yolo(root):
    pictures(root / "images/train")
    for n, (stem, (x1, y1, x2, y2)) in enumerate(BOXES.items()):
        shares = [(x1 + x2) / 160, (y1 + y2) / 80, (x2 - x1) / 80, (y2 - y1) / 40]
        put(root / f"labels/train/{stem}.txt", " ".join(map(str, [n, *shares])))
    return put(root / "data.yaml", f"train: images/train\nnames: {CLASSES}\n")


def drawing(name, *shapes, **extras):
    """Each shape is a label, a type and points."""
    listed = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    return {"version": "5.2.1", "shapes": listed, "imagePath": name, "imageData": None, **extras}


def labelme(root):
    pictures(root)
    for name, (stem, box) in zip(CLASSES, BOXES.items(), strict=True):
        put(root / f"{stem}.json", drawing(f"{stem}.png", (name, "rectangle", [box[:2], box[2:]])))
    return root / "b.json"


def masks(root, values=(1, 2), folder="masks"):
    pictures(root / "images")
    for value, (stem, box) in zip(values, BOXES.items(), strict=True):
        mask = PIL.Image.new("L", SIZE[::-1])
        mask.paste(value, box)
        put(root / folder / f"{stem}.png", mask)
    return put(root / "pairs.txt", "".join(f"images/{stem}.png {folder}/{stem}.png\n" for stem in BOXES))


def ocr_regions(root):
    pictures(root)
    return put(root / "Label.txt", "".join(f"{stem}.png\t{REGIONS % 'café'}\n" for stem in BOXES))


def ocr_texts(root):
    pictures(root / "crops")
    return put(root / "train.txt", "crops/a.png\t0012\ncrops/b.png\t12\n")
