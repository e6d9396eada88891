"""Users' subclasses of Transform and Decoder get what release 0.1.0 gave them. Draws are in test_augmentations.py."""

import numpy as np
import pytest

import paddle_readers as pr
from tests.support import plain


class Digits(pr.decoders.Decoder):
    role = "image"

    def __call__(self, raw):
        return np.array([int(digit) for digit in raw])


class BatchedDigits(Digits):
    def __init__(self):
        self.batches = []

    def decode_batch(self, raws):
        self.batches.append(list(raws))
        return np.stack([self(raw) for raw in raws])


class Share(pr.decoders.Decoder):
    def __init__(self, total=None):
        self.total = total

    def __call__(self, raw):
        return np.float32(raw / self.total)

    def fitted(self, column):
        return Share(sum(column.take(np.arange(len(column)))))


class Negate(pr.transforms.Transform):
    roles = ("image", "mask")

    def __init__(self):
        self.seen = []

    def apply(self, operands, draws):
        self.seen = [(operand.name, operand.role, operand.decoder, plain(operand.values)) for operand in operands]
        return [-np.asarray(operand.values) for operand in operands]


def test_a_transform_gets_the_fields_that_have_its_roles():
    digits, array, negate = Digits(), pr.decoders.Array(), Negate()
    fields = {"n": [5, 6], "x": pr.Field(["12", "34"], digits), "y": pr.Field([[7], [8]], array, role="mask")}
    assert plain(pr.Dataset(fields).transform(negate).fetch([1, 0])) == [[6, 5], [[-3, -4], [-1, -2]], [[-8], [-7]]]
    assert negate.seen == [("x", "image", digits, [[3, 4], [1, 2]]), ("y", "mask", array, [[8], [7]])]


def test_a_transform_can_be_called_on_one_array():
    negate = Negate()
    assert negate(np.array([1, 2])).tolist() == [-1, -2]
    assert negate.seen == [("image", "image", None, [[1, 2]])]


@pytest.mark.parametrize("decoder", [Digits, BatchedDigits])
def test_a_decoder_serves_every_route(decoder):
    dataset = pr.Dataset({"x": pr.Field(["12", "34", "56"], decoder())})
    assert plain(dataset[1]) == [[3, 4]]
    assert plain(list(dataset.reader()())) == [[[1, 2]], [[3, 4]], [[5, 6]]]
    assert plain(list(pr.DataLoader(dataset, batch_size=2))) == [[[[1, 2], [3, 4]]], [[[5, 6]]]]


def test_a_decoder_serves_a_stream(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\x01\x02")
    assert plain(list(pr.DataLoader(pr.WholeFileDataset(tmp_path, Digits())))) == [[[[1, 2]]]]


def test_decode_batch_gets_a_whole_batch():
    decoder = BatchedDigits()
    pr.Dataset({"x": pr.Field(["12", "34", "56"], decoder)}).fetch([2, 0])
    assert decoder.batches[-1] == ["56", "12"]


def test_fitted_sees_the_whole_column():
    assert plain(pr.Dataset({"x": pr.Field([1, 3, 4], Share())}).subset([0, 2]).fetch([0, 1])) == [[0.125, 0.5]]


@pytest.mark.parametrize("decoder", [Digits, BatchedDigits])
def test_a_decoders_error_names_the_sample_and_the_field(decoder):
    with pytest.raises(pr.SampleError) as caught:
        pr.Dataset({"x": pr.Field(["12", "3?", "56"], decoder())}).fetch([0, 1, 2])
    assert (caught.value.index, caught.value.field, type(caught.value.__cause__)) == (1, "x", ValueError)


def test_a_subclass_with_its_own_length_ends_there_on_every_route():
    class Curriculum(pr.Dataset):
        count = 3

        def __len__(self):
            return self.count

    dataset = Curriculum({"n": range(10)})
    loader = pr.DataLoader(dataset, batch_size=10)
    assert [n for (n,) in dataset] == dataset["n"].tolist() == [0, 1, 2]
    assert [n.tolist() for (n,) in loader] == [[0, 1, 2]]
    assert (dataset + dataset)["n"].tolist() == [0, 1, 2] * 2
    assert len(dataset.filter(lambda n: n != 1, "n")) == 2
    dataset.count = 5
    assert [n.tolist() for (n,) in loader] == [[0, 1, 2, 3, 4]]
