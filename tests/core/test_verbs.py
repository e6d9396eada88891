"""The verbs that indexable datasets have, most of which streams have too."""

import json
import multiprocessing
import threading
from contextlib import closing
from functools import partial

import numpy as np
import paddle
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Decoder, Image, Label
from paddle_readers.transforms import RandomHorizontalFlip, Resize
from tests.core.routes import assert_every_route_gives, assert_paddles_workers_give, loaded, samples, skipping
from tests.support import Streamed, numbers, plain, run, write_script

either_kind = pytest.mark.parametrize("kind", [lambda ds: ds, lambda ds: pr.concat([ds, pr.from_reader(list)])])
TEXTS = ["a b", "c", "b b a c", "a"]
IDS = [[1, 2], [3], [2, 2, 1, 3], [1]]


def refuse(*values):
    raise AssertionError("this was not to run")


def pictures():
    return pr.Dataset({"image": pr.Field(np.zeros((3, 3, 4, 4), "float32"), role="image"), "boxes": np.ones((3, 5, 4))})


@pytest.fixture
def photos(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for number, path in enumerate(paths):
        PIL.Image.new("RGB", (8, 8), (number, 0, 0)).save(path)
    return pr.Dataset({"image": pr.Field(paths, Image()), "label": pr.Field(["cat", "dog", "cat"], Label())})


@pytest.fixture(scope="module")
def tokenizer():
    tokenizers = pytest.importorskip("tokenizers")
    model = {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9}
    description = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {**model, "vocab": {"?": 0, "a": 1, "b": 2, "c": 3}},
    }
    made = tokenizers.Tokenizer.from_str(json.dumps(description))
    return made.compile() if hasattr(made, "compile") else made  # From 1.0 on, only that can encode.


@either_kind
def test_as_dicts_and_as_tuples_undo_each_other(kind):
    dataset = kind(pr.Dataset({"n": [1, 2], "name": ["a", "b"]})).as_dicts()
    assert_every_route_gives(dataset, [{"n": 1, "name": "a"}, {"n": 2, "name": "b"}])
    assert_every_route_gives(dataset.as_tuples(), [[1, "a"], [2, "b"]])


@pytest.mark.parametrize(("rows", "values"), [([2, 0], [2, 0]), ([], [])])
def test_fetch_gives_a_dict_where_samples_are_dicts(rows, values):
    assert plain(numbers(3).as_dicts().fetch(rows)) == {"n": values}


def in_either_order(n):
    n = n[0] if isinstance(n, tuple) else n
    return {"tgt": -n, "src": n} if n % 2 else {"src": n, "tgt": -n}


def test_keys_in_varying_order_go_by_name():
    dataset = numbers(4).map(in_either_order)
    assert plain(dataset[1]) == [1, -1]
    assert_every_route_gives(dataset, [[n, -n] for n in range(4)])


@pytest.mark.parametrize("size", [1, 3])
def test_keys_in_varying_order_make_tuples_in_one_order(size):
    stream = pr.from_reader(lambda: map(in_either_order, range(6)))
    assert loaded(stream.as_tuples(), batch_size=size) == [[n, -n] for n in range(6)]
    assert samples(stream.materialize()) == [[n, -n] for n in range(6)]


def test_a_tuple_made_of_dicts_in_varying_order_has_one_set_of_names():
    stream = pr.from_reader(lambda: map(in_either_order, range(4))).map(lambda row: (row["src"], row["tgt"]))
    assert samples(stream.select("src")) == [[0], [1], [2], [3]]


@pytest.mark.parametrize("batched", [False, True])
def test_a_tuple_made_of_a_record_is_not_named_after_its_keys(batched):
    dataset = pr.as_dataset([{"label": 1, "text": "a"}]).map(lambda row: (row["text"], row["label"]), batched=batched)
    assert plain(dataset.as_dicts()[0]) == {"field_0": "a", "field_1": 1}


def test_a_whole_field_is_one_array_or_a_list_where_it_cannot_be():
    dataset = pr.Dataset({"n": [4, 5, 6], "text": ["a", "b", "c"], "ids": [[1], [2, 3], []]}).subset([2, 1])
    assert isinstance(dataset["n"], np.ndarray)
    assert plain([dataset["n"], dataset["text"], dataset["ids"]]) == [[6, 5], ["c", "b"], [[], [2, 3]]]
    assert len(dataset.subset([])["n"]) == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: pr.Dataset({"image": pr.Field(["a", "b"], refuse), "label": [0, 1]}),
        lambda: pr.Dataset({"image": ["a", "b"], "label": [0, 1]}).map(refuse, "image").as_dicts(),
        lambda: pr.as_dataset([{"image": "a", "label": 0}, {"image": "b", "label": 1}]).map(refuse, "image"),
        lambda: pr.as_dataset([{"image": "a", "label": n} for n in (0, 1)]).map(refuse, "image").as_tuples(),
        lambda: pr.concat(pr.as_dataset([{"image": "a", "label": n}]).map(refuse, "image") for n in (0, 1)),
    ],
)
def test_work_on_one_field_decodes_no_other(make):
    assert make()["label"].tolist() == [0, 1]
    assert make().filter(bool, "label")["label"].tolist() == [1]
    assert len(pr.DataLoader(make(), balance="label")) == 2


def test_select_on_a_stream_keeps_an_undecoded_field_from_a_transform():
    stream = pr.as_dataset(Streamed(1, lambda index: ("a.jpg", np.array([[1, 2]])))).map(
        lambda _: np.ones((1, 2)), "field_0"
    )
    flipped = pr.as_dataset(stream, {0: "image", 1: "mask"}).transform(RandomHorizontalFlip(1))
    assert samples(flipped.select("field_1")) == [[[[2, 1]]]]


def test_an_unknown_field_lists_the_real_ones():
    with pytest.raises(pr.DataError, match=r"no field 'm'. The fields are \('n',\)"):
        numbers(2)["m"]


@either_kind
@pytest.mark.parametrize(
    "keep",
    [
        lambda ds: ds.filter(lambda n, square: n % 2),
        lambda ds: ds.filter(lambda sample: sample[1] % 2),
        lambda ds: ds.filter(lambda square: square % 2, "square"),
        lambda ds: ds.as_dicts().filter(lambda row: row["n"] % 2).as_tuples(),
    ],
)
def test_filter_gets_what_map_would(kind, keep):
    dataset = keep(kind(pr.Dataset({"n": np.arange(6), "square": np.arange(6) ** 2})))
    assert samples(dataset) == loaded(dataset) == [[1, 1], [3, 9], [5, 25]]


def test_an_indexable_dataset_runs_its_filter_once():
    asked = []
    dataset = numbers(5).filter(lambda n: asked.append(int(n)) or n > 1, "n")
    assert loaded(dataset) == loaded(dataset) == [[2], [3], [4]]
    assert asked == [0, 1, 2, 3, 4]


@either_kind
def test_a_filter_that_fails_names_the_sample(kind):
    with pytest.raises(pr.SampleError, match="sample 2, field 'n': ZeroDivisionError"):
        loaded(kind(numbers(4)).filter(lambda n: 1 // (int(n) - 2), "n"))


@either_kind
def test_what_a_filter_has_emptied_takes_more_verbs_and_can_be_joined(kind):
    emptied = kind(numbers(3)).filter(lambda n: False, "n").map(in_either_order).map(abs, "tgt")
    assert loaded(emptied) == []
    assert loaded(numbers(2).map(in_either_order) + emptied) == [[0, 0], [1, -1]]


@pytest.mark.parametrize("options", [{"num_workers": 0}, {"num_workers": 2}, {"worker_type": "thread"}])
def test_a_real_tokenizer_is_mapped_in_batches_and_padded(tokenizer, options):
    def tokenise(texts):
        return [encoding.ids for encoding in tokenizer.encode_batch(texts)]

    dataset = pr.Dataset({"text": TEXTS, "label": [0, 1, 0, 1]}).map(tokenise, "text", batched=True)
    expected = [[[[1, 2], [3, 0]], [0, 1], [2, 1]], [[[2, 2, 1, 3], [1, 0, 0, 0]], [0, 1], [4, 1]]]
    assert plain(list(pr.DataLoader(dataset, batch_size=2, collate_fn=pr.pad_collate, **options))) == expected
    assert plain(list(paddle.io.DataLoader(dataset, batch_size=2, collate_fn=pr.pad_collate))) == expected


@either_kind
def test_a_batched_map_may_make_new_fields(tokenizer, kind):
    def tokenise(columns):
        return {"ids": [encoding.ids for encoding in tokenizer.encode_batch(columns["text"])], "text": columns["text"]}

    dataset = kind(pr.as_dataset({"text": TEXTS})).map(tokenise, batched=True)
    assert samples(dataset) == [{"ids": ids, "text": text} for ids, text in zip(IDS, TEXTS, strict=True)]


@either_kind
def test_a_batched_map_is_called_once_for_each_batch(kind):
    sizes = []
    assert len(loaded(kind(numbers(7)).map(lambda n: sizes.append(len(n)) or n, "n", batched=True))) == 7
    assert sizes == [3, 3, 1]


@either_kind
def test_a_batched_map_that_fails_names_the_sample_which_can_be_skipped(kind):
    dataset = kind(pr.Dataset({"n": ["1", "2", "x", "4"]})).map(lambda texts: list(map(int, texts)), "n", batched=True)
    with pytest.raises(pr.SampleError, match=r"sample 2, field 'n': ValueError"):
        loaded(dataset)
    assert skipping(dataset)[0] == [[1], [2], [4]]


def test_a_batched_map_gives_dtypes_that_paddle_reads_rightly():
    assert numbers(2).map(lambda n: n.astype("uint16"), "n", batched=True)[1][0].dtype == np.int32


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda n: n[1:], "2 values for 'n', from 3"), (lambda n: None, "gave None"), (lambda n: {"m": n}, "field= out")],
)
def test_a_batched_map_must_give_one_value_for_each_sample(function, message):
    with pytest.raises(pr.DataError, match=message):
        loaded(numbers(3).map(function, "n", batched=True))


@either_kind
@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    "swap",
    [
        lambda image, boxes: (boxes, image),
        lambda image, boxes: (boxes, image * 2),
        lambda image, boxes: (-boxes, image),
    ],
)
@pytest.mark.filterwarnings("ignore:Field .image. seems to hold boxes")
def test_a_role_follows_its_value_through_a_map_that_swaps(kind, batched, swap):
    boxes, image = next(iter(kind(pictures()).map(swap, batched=batched).transform(Resize(8))))
    assert (boxes.shape, image.shape) == ((5, 4), (3, 8, 8))


def test_a_swap_that_cannot_be_followed_is_flagged():
    with pytest.warns(UserWarning, match="another order"):
        pictures().map(lambda image, boxes: (boxes + 1, image + 1)).transform(Resize(8))


@either_kind
def test_materialize_runs_the_steps_once(kind):
    calls = []
    dataset = kind(numbers(4)).map(lambda n: calls.append(n) or [n] * n, "n").materialize()
    assert samples(dataset) == samples(dataset) == [[[n] * n] for n in range(4)]
    assert len(calls) == 4


@either_kind
def test_materialize_keeps_roles_layouts_and_classes(kind, photos):
    held = kind(photos).materialize()
    assert samples(held.transform(Resize(4))) == samples(photos.transform(Resize(4)))
    with pytest.raises(pr.DataError, match="classes"):
        held + pr.Dataset({"image": photos["image"], "label": pr.Field(["ant", "bee", "ant"], Label())})


def test_materialize_keeps_dicts_gaps_and_nested_values():
    rows = [{"n": None, "meta": {"tags": ["a"]}}, {"n": 2, "meta": {"tags": []}}]
    assert samples(pr.as_dataset(rows).materialize()) == rows


def test_materialize_goes_through_a_subclasses_getitem():
    class Brighter(pr.Dataset):
        def __getitem__(self, index):
            (image,) = super().__getitem__(index)
            return (image + 1,)

    held = Brighter({"image": pr.Field(np.zeros((2, 1, 2, 2), "float32"), role="image")}).materialize()
    assert held.transform(Resize(1))["image"].tolist() == [[[[1]]]] * 2


def test_materialize_goes_through_a_subclasses_iter(tmp_path):
    class Odd(pr.TextLineDataset):
        def __iter__(self):
            return (sample for sample in super().__iter__() if int(sample[0]) % 2)

    (tmp_path / "lines.txt").write_text("0\n1\n2\n3\n")
    assert samples(Odd([tmp_path / "lines.txt"]).materialize()) == [["1"], ["3"]]


@either_kind
def test_writing_to_a_materialized_sample_does_not_last(kind):
    held = kind(numbers(3)).map(lambda n: np.zeros(n + 1), "n").materialize()
    held[1][0][:] = 9
    assert plain(held[1]) == [[0, 0]]


@pytest.mark.parametrize(
    ("count", "fractions", "pieces"),
    [(5, [0.6, 0.2, 0.2], [[0, 1, 2], [3], [4]]), (3, [1, 2], [[0], [1, 2]]), (0, [0.5, 0.5], [[], []])],
)
def test_an_unshuffled_split_gives_consecutive_pieces(count, fractions, pieces):
    assert [piece["n"].tolist() for piece in numbers(count).split(fractions, shuffle=False)] == pieces


def test_consecutive_pieces_cannot_be_stratified():
    with pytest.raises(pr.DataError, match="cannot be stratified"):
        numbers(4).split([0.5, 0.5], stratify="n", shuffle=False)


class Doubling(Decoder):
    threaded = True

    def __call__(self, raw):
        return raw * 2


def worker_threads(loader):
    before = threading.active_count()
    with closing(iter(loader)) as epoch:
        next(epoch)
        assert multiprocessing.active_children() == []
        return threading.active_count() - before


def test_a_threaded_decoder_keeps_the_threads():
    loader = pr.DataLoader(pr.Dataset({"n": pr.Field(range(99), Doubling())}))
    assert worker_threads(loader) >= loader.num_workers > 0


def test_a_partial_of_pad_collate_keeps_the_threads(photos):
    loader = pr.DataLoader(photos, collate_fn=partial(pr.pad_collate, fields=[0]))
    assert worker_threads(loader) >= loader.num_workers > 0


def test_paddles_workers_share_out_a_chain_of_verbs():
    dataset = (numbers(9) + numbers(3)).filter(lambda n: n % 2, "n").map(lambda n: n * 2, "n", batched=True).as_dicts()
    assert_paddles_workers_give(dataset, [{"n": n} for n in (2, 6, 10, 14, 2)])


def test_spawned_workers_take_every_verb(tmp_path):
    source = """
        import multiprocessing, numpy as np, paddle_readers as pr
        multiprocessing.set_start_method("spawn")

        class Numbers(pr.Source):
            def read(self, part):
                yield {"n": np.arange(20)}

        rows = pr.as_dataset([{"n": n} for n in range(30)]).filter(lambda row: row["n"] % 2)
        rows = (rows + rows.materialize()).map(lambda ns: [n * 2 for n in ns], "n", batched=True)
        stream = pr.IterableDataset(Numbers()).batch(4).flat_map(lambda batch: [{"n": n} for n in batch[0]]).skip(1)
        mixed = pr.mix([rows, stream.filter(lambda n: n > 2, "n")])
        read = [int(row["n"]) for row in mixed.reader(seed=1)()]
        batches = pr.DataLoader(mixed, batch_size=4, num_workers=1, seed=1)
        assert len(read) > 20 and [n for batch in batches for n in batch["n"].tolist()] == read
    """
    done = run(write_script(tmp_path, source))
    assert done.returncode == 0, done.stderr
