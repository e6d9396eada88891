"""Paint a shape, send it through the library, and find it again."""

from dataclasses import replace

import albumentations as A
import cv2
import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import transforms as T
from paddle_readers.decoders import Image, Joints, Mask
from tests.datasets.annotated.drawn import found_box

SIZE = (72, 96)
BOXES = np.float32([[10, 8, 34, 30], [56, 40, 86, 62]])
POINTS = np.float32([[[40.5, 30.5, 2]], [[52.5, 40.5, 1]]])
POLYGONS = BOXES[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]

STRAIGHT = [
    A.HorizontalFlip(p=1),
    A.VerticalFlip(p=1),
    A.Transpose(p=1),
    A.RandomRotate90(p=1),
    A.D4(p=1),
    A.Resize(200, 150),
    A.RandomScale((0.2, 0.9), p=1),
    A.LongestMaxSize(171),
    A.SmallestMaxSize(133),
    A.RandomCrop(60, 70),
    A.RandomCrop(90, 110, pad_if_needed=True, pad_position="random"),
    A.CenterCrop(50, 50),
    A.RandomResizedCrop((150, 170), scale=(0.6, 1)),
    A.RandomSizedBBoxSafeCrop(140, 160),
    A.CropAndPad(px=(-8, 14), keep_size=True),
    A.CropAndPad(px=(3, 14), keep_size=False),
    A.PadIfNeeded(100, 120, position="random"),
    A.Pad((3, 5, 7, 9)),
    A.Affine(scale=(1.3, 1.6), p=1),
    A.Affine(scale=(0.8, 1.3), rotate=(-60, 60), shear=(-10, 10), translate_percent=(-0.1, 0.1), p=1),
    A.Affine(rotate=(20, 60), fit_output=True, p=1),
    A.Rotate(40, p=1),
    A.Rotate(15, crop_border=True, p=1),
    A.SafeRotate(30, p=1),
    A.Perspective(p=1),
    A.Perspective(keep_size=False, fit_output=True, p=1),
    A.Compose([A.OneOf([A.HorizontalFlip(), A.Transpose()]), A.RandomOrder([A.Resize(140, 150), A.Rotate(20)], n=2)]),
]
BENDING = [
    A.GridDistortion(p=1),
    A.ElasticTransform(alpha=300, sigma=12, p=1),
    A.OpticalDistortion((0.3, 0.4), p=1),
    A.ThinPlateSpline((0.05, 0.1), p=1),
    A.GridElasticDeform((3, 3), 4, p=1),
    A.RandomGridShuffle((1, 2), p=1),
]
FOLDING = A.GridElasticDeform((4, 4), 12, p=1)


def called(step):
    return type(step).__name__


def scene(count=6, **others):
    """A red and a green rectangle, and a blue spot on the first point."""
    pixels = np.zeros((*SIZE, 3), np.uint8)
    for channel, (x1, y1, x2, y2) in enumerate(BOXES.astype(int)):
        pixels[y1:y2, x1:x2, channel] = 255
    y, x = np.indices(SIZE) + 0.5
    pixels[..., 2] = 255 * np.exp(-((x - POINTS[0, 0, 0]) ** 2 + (y - POINTS[0, 0, 1]) ** 2) / 8)
    objects = {"boxes": BOXES, "labels": np.arange(2), "points": POINTS, "polygons": POLYGONS, **others}
    fields = {role: pr.Field([value] * count, role=role) for role, value in objects.items() if value is not None}
    return pr.Dataset({"image": pr.Field([pixels] * count, Image()), **fields})


def each(dataset, *steps):
    transforms = [step if isinstance(step, T.Transform) else T.Albumentations(step) for step in steps]
    loader = pr.DataLoader(dataset.transform(transforms), batch_size=3, seed=0, collate_fn=list)
    return [[np.asarray(value) for value in sample] for batch in loader for sample in batch]


def centre(plane):
    return [np.average(axis + 0.5, weights=plane) for axis in np.indices(plane.shape)[::-1]]


@pytest.mark.parametrize("step", STRAIGHT + BENDING, ids=called)
def test_objects_are_where_their_pixels_went(step):
    is_straight = step in STRAIGHT
    for image, boxes, labels, points, polygons in each(scene(), step):
        assert labels.tolist() == [channel for channel in (0, 1) if image[channel].max() > 0.5]
        for box, label, polygon in zip(boxes, labels, polygons, strict=True):
            np.testing.assert_allclose(box, found_box(image[label]), atol=1.6)
            filled = cv2.fillPoly(np.zeros(image.shape[1:]), [np.int32(polygon * 16 - 8)], 1, shift=4) > 0
            painted = image[label] > 0.5
            assert (filled & painted).sum() / (filled | painted).sum() > (0.8 if is_straight else 0.7)
        np.testing.assert_allclose(points[0, 0], [*centre(image[2]), 2], atol=0.1 if is_straight else 1)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (A.HorizontalFlip(p=1), T.RandomHorizontalFlip(1)),
        (A.VerticalFlip(p=1), T.RandomVerticalFlip(1)),
        (A.Resize(31, 200), T.Resize((31, 200))),
        (A.CenterCrop(10, 30), T.CenterCrop((10, 30))),
        (A.CenterCrop(6, 6), T.CenterCrop(6)),
        (A.Pad(40, border_mode=cv2.BORDER_REFLECT_101), T.Pad(40, padding_mode="reflect")),
        (A.Rotate((70, 70), border_mode=cv2.BORDER_REFLECT, p=1), T.RandomRotation((70, 70))),
    ],
    ids=called,
)
def test_objects_end_as_under_our_own_transforms(theirs, ours):
    for found, expected in zip(each(scene(1), theirs)[0][1:], each(scene(1), ours)[0][1:], strict=True):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("steps", "visibilities"),
    [([A.Transpose(p=1)], [1, 2]), ([A.HorizontalFlip(p=1), A.VerticalFlip(p=1)], [2, 1]), ([A.Rotate(p=1)], [2, 1])],
)
def test_left_and_right_change_places_in_a_mirror_image(steps, visibilities):
    points = pr.Field([POINTS.reshape(1, 2, 3)], role="points")
    points.spec = replace(points.spec, classes=("left_eye", "right_eye"))
    dataset = pr.Dataset({"image": pr.Field([np.zeros(SIZE)], Image()), "points": points})
    assert each(dataset, A.Compose(steps))[0][1][0, :, 2].tolist() == visibilities


@pytest.mark.parametrize("form", ["coco", "yolo", "pascal_voc"])
@pytest.mark.parametrize(("limits", "labels"), [({}, [0, 1]), ({"min_visibility": 0.5}, [1]), ({"min_area": 1e3}, [])])
def test_bbox_params_set_limits_and_nothing_else(form, limits, labels):
    pipeline = A.Compose(
        [A.Crop(30, 0, 96, 72)],
        bbox_params=A.BboxParams(form, label_fields=["kinds"], **limits),
        keypoint_params=A.KeypointParams("yx", label_fields=["names"]),
        strict=True,
    )
    [(_, boxes, found, points, polygons)] = each(scene(1), pipeline)
    assert (found.tolist(), len(points), len(polygons)) == (labels, len(labels), len(labels))
    np.testing.assert_allclose(boxes, np.float32([[0, 8, 4, 30], [26, 40, 56, 62]])[labels], atol=1e-4)


def test_a_crop_around_the_boxes_sees_them_where_they_are_by_then():
    for _, boxes, *_ in each(scene(), T.Pad((50, 0, 0, 0)), A.Compose([A.HorizontalFlip(), A.BBoxSafeRandomCrop()])):
        np.testing.assert_allclose(boxes[:, 2:] - boxes[:, :2], BOXES[:, 2:] - BOXES[:, :2], atol=1.01)


@pytest.mark.parametrize("step", [A.Rotate(p=1), A.GridDistortion(p=1), A.RandomSizedBBoxSafeCrop(9, 9)], ids=called)
def test_a_picture_may_have_no_object(step):
    empty = scene(2, boxes=BOXES[:0], labels=np.arange(0), points=POINTS[:0], polygons=POLYGONS[:0])
    assert [value.shape for value in each(empty, step)[1][1:]] == [(0, 4), (0,), (0, 1, 3), (0, 4, 2)]


def test_boxes_move_alike_without_the_image():
    dataset = scene().transform(T.Albumentations(A.Compose([A.Rotate(p=1), A.RandomCrop(50, 50)])))
    [whole], [alone] = (list(pr.DataLoader(one, batch_size=6, seed=0)) for one in (dataset, dataset.select("boxes")))
    np.testing.assert_array_equal(whole[1].numpy(), alone[0].numpy())


def test_a_step_that_knows_only_pictures_moves_objects_too():
    class Lower(A.DualTransform):
        def apply(self, img, **params):
            return np.pad(img, [(20, 0)] + [(0, 0)] * (img.ndim - 1))[: len(img) - 16]

    [(_, boxes, labels, points, _)] = each(scene(1), Lower(p=1))
    assert (boxes.tolist(), labels.tolist(), points.tolist()) == ([[10, 28, 34, 50]], [0], [[[40.5, 50.5, 2]]])


@pytest.mark.parametrize(
    "step", [A.CoarseDropout(p=1), A.Morphological(p=1), A.PixelDropout(p=1), A.Blur(p=1)], ids=called
)
def test_steps_that_move_nothing_leave_the_objects(step):
    for _, boxes, _, points, _ in each(scene(), step):
        assert (boxes.tolist(), points.tolist()) == (BOXES.tolist(), POINTS.tolist())


def test_the_steps_of_a_pipeline_draw_apart():
    flipped = each(scene(24), A.Compose([A.HorizontalFlip(), A.VerticalFlip()]))
    assert len({tuple(boxes[0]) for _, boxes, *_ in flipped}) == 4


@pytest.mark.parametrize("step", STRAIGHT + BENDING + [A.Rotate(p=1, fill_mask=7), FOLDING], ids=called)
@pytest.mark.parametrize("is_mapped", [False, True])
def test_each_mask_gets_its_own_padding(step, is_mapped):
    ones = np.ones(SIZE, np.uint8)
    decoders = {"a": Mask(ignore_index=255), "b": Mask(ignore_index=-1), "hot": Mask(one_hot=6, ignore_index=255)}
    fields = {name: pr.Field([ones] * 3, decoder) for name, decoder in {**decoders, "joints": Joints()}.items()}
    dataset = pr.Dataset({"image": pr.Field([ones] * 3, Image()), **fields})
    for name in decoders if is_mapped else ():
        dataset = dataset.map(np.copy, name)
    for _, a, b, hot, inside in each(dataset, step):
        assert set(np.unique(inside)) <= {0, 1}
        for mask, padding in ((a, 255), (b, -1), (hot[1], 0)):
            np.testing.assert_array_equal(mask, np.where(mask == 1, 1, padding))
            # With OpenCV 5, the library rounds a position halfway between two pixels by the mask's type.
            assert ((mask == 1) != inside).sum() <= 1
        assert hot.shape[0] == 6 and not np.delete(hot, 1, axis=0).any()


@pytest.mark.parametrize("is_mapped", [False, True])
def test_without_an_ignore_index_the_padding_is_class_zero(is_mapped):
    dataset = pr.Dataset({"mask": pr.Field([[[1] * 5] * 5], Mask(one_hot=2))})
    [(mask,)] = each(dataset.map(np.copy, "mask") if is_mapped else dataset, A.Pad(1))
    assert mask.sum(axis=(1, 2)).tolist() == [24, 25]
