"""Boxes, points and polygons follow their picture."""

import cv2
import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.transforms.visible import visible_bounds
from tests.datasets.annotated.drawn import found_box, painted

MOVES = [
    T.Resize((90, 70)),
    T.Resize(80),
    T.RandomScale((0.8, 1.3)),
    T.RandomResizedCrop((72, 96), scale=(0.3, 1)),
    T.CenterCrop(64),
    T.RandomCrop(60, padding=5, pad_if_needed=True),
    T.Pad((3, 9, 0, 4)),
    T.RandomHorizontalFlip(),
    T.RandomVerticalFlip(),
    T.RandomRotation((90, 90), expand=True),
]
WARPS = [
    T.RandomRotation(40),
    T.RandomRotation(40, expand=True),
    T.RandomAffine(20, translate=(0.4, 0.4), scale=(0.8, 1.2), shear=15),
    T.RandomPerspective(prob=1),
]


def scene(count=8, seed=0, **changes):
    """Each picture has a red, a green and a blue rectangle, with its box, its corners and its centre."""
    random, images, boxes = np.random.default_rng(seed), [], []
    for _ in range(count):
        size = random.integers(70, 110, 2)
        corners = random.integers(0, size[::-1] - 30, (3, 2))
        boxes.append(np.concatenate([corners, corners + random.integers(18, 30, (3, 2))], axis=1))
        images.append(np.asarray(painted(size, boxes[-1], range(3))))
    fields = {
        "image": pr.Field(images, pr.decoders.Image()),
        "boxes": pr.Field(boxes, role="boxes"),
        "labels": pr.Field([[0, 1, 2]] * count, role="labels"),
        "points": pr.Field([np.c_[(own[:, :2] + own[:, 2:]) / 2, [2] * 3][:, None] for own in boxes], role="points"),
        "polygons": pr.Field([own[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] for own in boxes], role="polygons"),
    }
    return pr.Dataset({**fields, **changes})


def one(size=(20, 40), **fields):
    """A dataset of one black picture, with fields that are named after their roles."""
    declared = {name: pr.Field([values], role=name) for name, values in fields.items()}
    return pr.Dataset({"image": pr.Field([np.zeros((*size, 3), np.uint8)], pr.decoders.Image()), **declared})


def epoch(dataset):
    return list(dataset.reader(seed=3)())


@pytest.mark.parametrize("seed", range(40))
def test_a_painted_shape_is_found_where_its_coordinates_say(seed):
    random = np.random.default_rng(seed)
    chain = [MOVES[place] for place in random.integers(len(MOVES), size=random.integers(1, 4))]
    if seed % 2:  # The box around a box that was turned is loose, so only the last move may turn it.
        chain.append(WARPS[seed // 2 % len(WARPS)])
    seen = 0
    for image, boxes, labels, points, polygons in epoch(scene(seed=seed).transform(*chain)):
        assert len(boxes) == len(labels) == len(points) == len(polygons)
        for label in range(3):
            if label not in labels:
                assert (image[label] > 0.5).sum() <= 30, chain
                continue
            [place] = np.flatnonzero(labels == label)
            box, [(x, y, visibility)] = boxes[place], points[place]
            assert (box >= 0).all() and (box[2:] <= image.shape[:0:-1]).all()
            if (box[2:] - box[:2]).min() < 8:
                continue
            seen += 1
            np.testing.assert_allclose(found_box(image[label]), box, atol=4 if seed % 2 else 1, err_msg=str(chain))
            rows, columns = np.nonzero(image[label] > 0.5)
            hull = cv2.convexHull(np.c_[columns, rows].astype(np.float32) + 0.5)[:, 0]
            assert all(cv2.pointPolygonTest(polygons[place], corner.tolist(), True) > -1.5 for corner in hull), chain
            if visibility:
                assert image[label, max(int(y) - 1, 0) : int(y) + 2, max(int(x) - 1, 0) : int(x) + 2].max() > 0.5
    assert seen


def test_rand_augment_moves_them_too():
    moved = 0
    for before, (image, boxes, labels, *_) in zip(
        epoch(scene(40)), epoch(scene(40).transform(T.RandAugment(1, magnitude=6))), strict=True
    ):
        if not np.array_equal(before[1], boxes):
            moved += 1
            for box, label in zip(boxes, labels, strict=True):
                np.testing.assert_allclose(found_box(image[label]), box, atol=2)
    assert moved > 5


def test_exact_coordinates():
    dataset = one(boxes=[[2, 4, 10, 8]], points=[[[3, 5, 1]]], polygons=[[[2, 4], [10, 4], [6, 8]]])
    _, boxes, points, polygons = dataset.transform(T.RandomHorizontalFlip(1), T.Resize((10, 80)))[0]
    assert boxes.tolist() == [[60, 2, 76, 4]] and boxes.dtype == np.float32
    assert points.tolist() == [[[74, 2.5, 1]]]
    assert polygons.tolist() == [[[76, 2], [60, 2], [68, 4]]]
    turned = dataset.transform(T.RandomRotation((90, 90), expand=True))[0][1]
    np.testing.assert_allclose(turned, [[4, 30, 8, 38]], atol=1e-5)


def test_a_box_is_clipped_by_each_crop_and_leaves_with_its_label_and_points():
    points = [[[1, 1, 2], [2, 2, 2]], [[12, 8, 2], [18, 8, 1]]]
    dataset = one(boxes=[[0, 0, 15, 9], [10, 6, 20, 9]], labels=["out", "in"], points=points)
    _, boxes, labels, points = dataset.transform(T.CenterCrop(10), T.Pad(20))[0]
    assert (boxes.tolist(), labels) == ([[20, 21, 25, 24]], ["in"])
    assert points.tolist() == [[[0, 0, 0], [23, 23, 1]]]


def test_a_polygon_leads_where_there_are_no_boxes():
    beside = [[0, 0], [20, 0], [0, 6]]  # Its box reaches into the crop, but it does not.
    around = [[0, 0], [40, 0], [20, 40]]
    _, polygons, labels = one(polygons=[beside, around], labels=[7, 8]).transform(T.CenterCrop(10))[0]
    assert (polygons.tolist(), labels.tolist()) == ([[[-15, -5], [25, -5], [5, 35]]], [8])


def test_visible_bounds_agree_with_drawing():
    polygons = np.random.default_rng(0).uniform(-60, 160, (200, 3, 2))
    for polygon, bounds in zip(polygons, visible_bounds(polygons, np.tile([100, 80], (200, 1, 1))), strict=True):
        canvas = cv2.fillPoly(np.zeros((3000, 3000), np.uint8), [np.rint(polygon * 10 + 1000).astype(np.int32)], 1)
        x, y, width, height = np.divide(cv2.boundingRect(canvas[1000:1800, 1000:2000]), 10)
        if min(width, height, *(bounds[1] - bounds[0])) > 3:
            np.testing.assert_allclose(bounds.ravel(), [x, y, x + width, y + height], atol=2)
        else:
            assert max(min(width, height), min(bounds[1] - bounds[0])) < 4


def test_points_of_the_picture_itself_may_lack_visibility():
    _, points = one(points=[[1, 2], [30, 4]]).transform(T.CenterCrop(10))[0]
    assert points.tolist() == [[-14, -3], [15, -1]]


@pytest.mark.parametrize("flip", [T.RandomHorizontalFlip, T.RandomVerticalFlip])
def test_flips_swap_left_and_right(flip):
    class Pose(pr.decoders.Decoder):
        def __call__(self, raw):
            return np.array(raw, np.float32)

        def output_spec(self):
            return pr.decoders.Spec("points", classes=("nose", "left_eye", "right_eye"))

    pose = [[[5, 5, 1], [6, 6, 2], [7, 7, 3]]]
    named = pr.Dataset({"image": pr.Field(np.zeros((1, 9, 9)), role="image"), "points": pr.Field([pose], Pose())})

    def order(dataset, *flips):
        return dataset.transform(*flips)[0][1][0, :, 2].tolist()

    assert order(named, flip(1)) == [1, 3, 2]
    assert order(named, flip(0)) == order(named, flip(1), flip(1)) == [1, 2, 3]
    assert order(named, flip(1, swap_points=[])) == order(one(points=pose), flip(1)) == [1, 2, 3]
    assert order(one(points=pose), flip(1, swap_points=[(0, 2)])) == [3, 2, 1]
    with pytest.raises(pr.SampleError, match="names point 3, but they are numbered from 0 to 2"):
        order(named, flip(1, swap_points=[(1, 3)]))


CHAIN = T.RandomRotation(20), T.ColorJitter(0.3), T.RandomResizedCrop(32, scale=(0.1, 0.3)), T.RandomHorizontalFlip()


@pytest.mark.parametrize("names", [("boxes",), ("labels",), ("points", "labels"), ("labels", "image")])
@pytest.mark.parametrize("wrap", [lambda dataset: dataset, lambda dataset: dataset.map(lambda sample: sample)])
def test_selecting_afterwards_changes_no_value(names, wrap):
    whole = wrap(scene()).transform(*CHAIN)
    expected = [[sample[whole.field_names.index(name)].tolist() for name in names] for sample in epoch(whole)]
    assert min(len(sample[2]) for sample in epoch(whole)) < 3
    for chosen in (whole.select(*names), whole.select(*whole.field_names[1:], "image").select(*names)):
        assert chosen.field_names == names
        assert [[values.tolist() for values in sample] for sample in epoch(chosen)] == expected


def test_they_follow_an_image_that_was_not_selected():
    whole = scene().subset([5, 1, 2]).transform(*CHAIN).select("boxes", "labels")
    early = scene().select("boxes", "labels").transform(*CHAIN[:2]).subset([5, 1, 2]).as_dicts().transform(*CHAIN[2:])
    assert early.field_names == ("boxes", "labels")
    for (boxes, labels), sample in zip(epoch(whole), epoch(early), strict=True):
        assert (boxes.tolist(), labels.tolist()) == (sample["boxes"].tolist(), sample["labels"].tolist())


def test_a_stream_moves_them_and_says_when_it_cannot():
    stream = pr.mix([one(boxes=[[2, 4, 10, 8]], labels=[1])])
    [(boxes,)] = stream.transform(T.RandomHorizontalFlip(1)).select("boxes")
    assert boxes.tolist() == [[30, 4, 38, 8]]
    with pytest.raises(pr.DataError, match="select after transform"):
        stream.select("boxes").transform(T.RandomHorizontalFlip())


def test_a_batch_is_padded_and_agrees_with_its_samples():
    dataset = scene().transform(*CHAIN)
    [(_, boxes, labels, points, polygons)] = pr.DataLoader(dataset, batch_size=8, seed=3)
    assert (labels.numpy() == -1).any()
    for row, sample in enumerate(epoch(dataset)):
        count = len(sample[1])
        for padded, own, fill in zip((boxes, labels, points, polygons), sample[1:], (0, -1, 0, 0), strict=True):
            np.testing.assert_array_equal(padded.numpy()[row, :count], own)
            assert (padded.numpy()[row, count:] == fill).all()


def test_a_users_dataset_with_empty_lists_gets_roles():
    image = np.zeros((20, 40, 3), np.uint8)
    samples = [(image, [], [], []), (image, [[2, 4, 10, 8]], [3], [[[1, 1, 2], [2, 2, 2]]])]
    dataset = pr.as_dataset(samples, roles={0: "image", 1: "boxes", 2: "labels", 3: "points"})
    _, boxes, labels, points = dataset.transform(T.RandomHorizontalFlip(1)).fetch([0, 1])
    assert boxes.tolist() == [[[0, 0, 0, 0]], [[30, 4, 38, 8]]]
    assert labels.tolist() == [[-1], [3]] and labels.dtype == np.int64
    assert points.tolist() == [[[[0, 0, 0], [0, 0, 0]]], [[[39, 1, 2], [38, 2, 2]]]]
    _, boxes, labels, _ = dataset.transform(T.RandomHorizontalFlip(1)).fetch([0])
    assert (boxes.shape, labels.shape) == ((1, 0, 4), (1, 0))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"boxes": [[1, 1, 2, 2], [30, 4, 8, 4]]}, r"'boxes': entry 1, \[30.0, 4.0, 8.0, 4.0\], ends before it starts"),
        ({"boxes": [[1, 1, np.nan, 2]]}, "entry 0, .* is not a number"),
        ({"boxes": [1, 1, 2, 2]}, r"shape \(4,\), but boxes are \(N, 4\)"),
        ({"polygons": [[1, 1], [2, 2]]}, r"polygons are \(N, P, 2\)"),
        ({"boxes": [[1, 1, 2, 2]], "labels": [1, 2]}, "'labels': it has 2 entries, but 'boxes' has 1"),
    ],
)
def test_bad_shapes_name_their_sample(fields, message):
    with pytest.raises(pr.SampleError, match=f"sample 0, .*{message}"):
        one(**fields).transform(T.RandomHorizontalFlip())[0]


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("target", np.ones((2, 3, 4)), "boxes"),
        ("target", [[], [[1, 2, 3, 4]]], "boxes"),
        ("bbox", np.ones((2, 4)), "boxes"),
        ("landmarks", np.ones((2, 5, 2)), "points"),
        ("target", [{"boxes": np.ones((1, 4)), "id": 1}] * 2, "boxes"),
    ],
)
def test_coordinates_without_a_role_are_flagged(name, values, role):
    samples = [{"image": np.zeros((8, 8)), name: value} for value in values]
    with pytest.warns(UserWarning, match=f"'{name}' seems to hold {role}.* RandomHorizontalFlip .*role=\"{role}\""):
        list(pr.as_dataset(samples, {"image": "image"}).transform(T.RandomHorizontalFlip()))


@pytest.mark.filterwarnings("error")
def test_other_fields_and_other_changes_are_not_flagged():
    others = {"four_classes": np.ones((8, 4)), "name": ["box"] * 8, "label": range(8)}
    dataset = scene(**others).map(lambda image: image.transpose(1, 2, 0), "image").transform(T.RandomHorizontalFlip())
    assert len(list(dataset)) == 8
    assert len(list(scene(target=np.ones((8, 2, 4))).transform(T.Normalize(0.5, 0.5)))) == 8


def test_users_code_that_resizes_the_image_alone_is_flagged():
    class Halve(T.Transform):
        roles = ("image",)

        def apply(self, operands, draws):
            return [[image[:, ::2] for image in operand.values] for operand in operands]

    for dataset in (scene().map(lambda image: image[:, ::2], "image"), scene().transform(Halve())):
        with pytest.warns(UserWarning, match="changes the size of 'image' alone"):
            dataset[0]
