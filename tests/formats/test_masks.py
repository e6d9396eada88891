import numpy as np
import PIL.Image
import pytest
from PIL import ImageDraw

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.masks import draw_mask, trace


def square(x1, y1, x2, y2):
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], float)


def test_a_pixel_is_drawn_if_its_centre_is_inside():
    assert draw_mask([[square(0.6, 0.4, 2.6, 1.4)]], [1], (2, 4)).tolist() == [[0, 1, 1, 0], [0, 0, 0, 0]]


def test_later_outlines_cover_earlier_ones_and_the_parts_of_one_add_up():
    outlines = [[square(0, 0, 3, 1), square(2, 0, 5, 1)], [square(1, 0, 2, 1)], [], [square(4, 0, 5, 1)]]
    assert draw_mask(outlines, [1, 300, 2, 0], (1, 6)).tolist() == [[1, 300, 1, 1, 0, 0]]


@pytest.mark.parametrize(("corners", "count"), [((-1e8, -1e8, 1e8, 1e8), 12), ((9, 9, 20, 20), 0), ((-9, 1, -2, 2), 0)])
def test_an_outline_may_leave_the_picture(corners, count):
    assert draw_mask([[square(*corners)]], [1], (3, 4)).sum() == count


@pytest.mark.parametrize("corners", [3, 7, 1500])
def test_polygons_that_cross_themselves_agree_with_a_ray_from_each_centre(corners):
    polygon = np.random.default_rng(corners).uniform(-5, 35, (corners, 2))
    y, x = np.mgrid[:24, :30] + 0.5
    inside = np.zeros((24, 30), bool)
    for (x1, y1), (x2, y2) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    assert inside.any()
    assert (draw_mask([[polygon]], [1], (24, 30)) == inside).all()


def test_it_differs_from_pillow_which_labelme_draws_with_only_at_the_edge():
    polygon, picture = (
        np.array([[5.2, 3.7], [50.1, 9.3], [30.6, 20.2], [44.4, 38.8], [8.9, 33.1]]),
        PIL.Image.new("L", (60, 45)),
    )
    ImageDraw.Draw(picture).polygon(list(map(tuple, polygon)), outline=1, fill=1)
    ours = draw_mask([[polygon]], [1], (45, 60))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(ours, 1), (3, 3))
    is_edge = around.min(axis=(2, 3)) != around.max(axis=(2, 3))
    assert (ours == np.asarray(picture))[~is_edge].all()


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_tracing_and_drawing_give_the_same_pixels(share):
    bitmap = np.random.default_rng(0).random((20, 17)) < share
    assert (draw_mask([trace(bitmap)], [1], bitmap.shape) == bitmap).all()


def test_a_ring_is_two_polygons():
    ring = np.ones((9, 9), bool)
    ring[3:6, 3:6] = False
    assert len(trace(ring)) == 2


def test_noise_past_the_limit_is_refused():
    with pytest.raises(DataError, match="limit of 200,000"):
        trace(np.tile([True, False], (1000, 500)))
