"""What all annotated datasets share: objects lie where the decoded picture shows them."""

import pickle

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

import paddle_readers as pr
from paddle_readers.formats.pictures.frames import read_frame
from tests.datasets.annotated.drawn import dataset_of, found_box, objects_of, painted, rectangles

BOX = [10, 4, 30, 12]


def single(root, objects, size=(20, 40), **decoder):
    painted(size, [BOX], [0]).save(root / "a.png")
    return dataset_of(root, {"a.png": objects}, **decoder)


def turned(root, orientation, suffix):
    """Save the picture with an EXIF orientation, and return its name and the box in the upright picture."""
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    painted((20, 40), [BOX], [0]).save(path := root / f"a.{suffix}", exif=exif, quality=100, subsampling=0)
    with PIL.Image.open(path) as image:
        return path.name, found_box(np.asarray(PIL.ImageOps.exif_transpose(image))[..., 0] / 255)


@pytest.mark.parametrize("size", [None, (48, 96), (150, 40)])
@pytest.mark.parametrize("fit", ["stretch", "crop", "pad"])
def test_boxes_follow_the_decoders_size_and_fit(tmp_path, size, fit):
    seen = 0
    for image, boxes, labels in rectangles(tmp_path, 12, size=size, fit=fit):
        assert (boxes.dtype, labels.dtype, boxes.shape) == (np.float32, np.int64, (len(labels), 4))
        assert all(found_box(image[label]) is None for label in {0, 1, 2} - set(labels.tolist()))
        for box, label in zip(boxes, labels, strict=True):
            if (box[2:] - box[:2]).min() > 2:
                np.testing.assert_allclose(found_box(image[label]), box, atol=1)
                seen += 1
    assert seen > 4


def test_every_route_agrees(tmp_path):
    dataset = rectangles(tmp_path, size=(32, 32)).transform(pr.transforms.RandomResizedCrop(24))

    def batches(dataset, **options):
        loader = pr.DataLoader(dataset, batch_size=4, seed=1, **options)
        return [[field.numpy().tolist() for field in batch] for batch in loader]

    expected = batches(dataset, num_workers=0)
    assert expected[0][2][0] == [-1] * len(expected[0][2][0]) != []
    assert batches(dataset, num_workers=2, worker_type="thread") == expected
    assert batches(pickle.loads(pickle.dumps(dataset)), num_workers=2, worker_type="process") == expected
    assert batches(dataset.cache(tmp_path / "cache")) == expected
    assert batches(dataset.subset([0, 1]) + dataset.subset(slice(2, None))) == expected
    assert batches(dataset.select("labels", "boxes")) == [[labels, boxes] for _, boxes, labels in expected]


def test_paths_and_classes_follow_a_subset(tmp_path):
    part = rectangles(tmp_path).subset([3, 0])
    assert part.paths == [str(tmp_path / "3.png"), str(tmp_path / "0.jpg")]
    assert part.classes == ["red", "green", "blue"]
    assert [len(labels) for labels in part["labels"]] == [3, 0]


def test_moving_boxes_alone_decodes_no_jpeg(tmp_path):
    dataset = (
        rectangles(tmp_path, 3).subset([2]).transform(pr.transforms.ColorJitter(0.5), pr.transforms.Resize((9, 9)))
    )
    expected, data = dataset[0][1], (tmp_path / "2.jpg").read_bytes()
    (tmp_path / "2.jpg").write_bytes(data[: len(data) // 2] + data[-2:])
    np.testing.assert_array_equal(dataset["boxes"][0], expected)
    with pytest.raises(pr.SampleError, match=r"2\.jpg"):
        dataset[0]


def test_relative_coordinates_are_shares_of_the_real_size(tmp_path):
    assert single(tmp_path, objects_of([[0.25, 0.2, 0.75, 0.6]], [0], is_relative=True))[0][1].tolist() == [BOX]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.filterwarnings("error")
def test_coordinates_are_upright_unless_the_recorded_size_says_otherwise(tmp_path, orientation, suffix):
    name, upright = turned(tmp_path, orientation, suffix)
    size = (40, 20) if orientation > 4 else (20, 40)
    assert read_frame(tmp_path / name).size == size
    cases = [objects_of([upright], [0]), objects_of([upright], [0], size=size)]
    for objects in cases + [objects_of([BOX], [0], size=(20, 40))] * (orientation > 4):
        image, boxes, _ = dataset_of(tmp_path, {name: objects})[0]
        assert boxes.tolist() == [upright] == [found_box(image[0])]


def test_a_wrong_recorded_size_is_flagged_once(tmp_path):
    dataset = single(tmp_path, objects_of([BOX], [0], size=(200, 400)), (20, 40))
    with pytest.warns(UserWarning, match="notes.txt records a size of 400×200 for a picture of 40×20") as caught:
        assert dataset[0][1].tolist() == dataset[0][1].tolist() == [BOX]
    assert len(caught) == 1


def test_boxes_are_clipped_and_those_without_area_are_left_out_with_a_warning(tmp_path):
    boxes = [[0, 0, 9, 9], [-5, 2, 41, 9], [5, 5, 5, 9], [50, 0, 60, 9]]
    dataset = single(tmp_path, objects_of(boxes, [0, 1, 2, 2], left_out=np.arange(4) == 0))
    with pytest.warns(UserWarning, match="notes.txt: object 3: it is empty or outside its picture"):
        _, boxes, labels = dataset[0]
    assert (boxes.tolist(), labels.tolist()) == ([[0, 2, 40, 9]], [1])


@pytest.mark.parametrize(
    ("box", "message"), [([30, 4, 10, 12], r"inverted: it runs from \(30, 4\)"), ([1, np.inf, 3, 4], "not a finite")]
)
def test_a_bad_box_is_a_bad_sample_that_names_its_file_and_object(tmp_path, box, message):
    dataset = single(tmp_path, objects_of([BOX, box], [0, 1], ids=[7, 8], noun="annotation"))
    with pytest.raises(
        pr.SampleError, match=f"sample 0, field 'boxes': notes.txt: annotation 8: .*{message}"
    ) as caught:
        dataset[0]
    assert caught.value.path == "notes.txt"
