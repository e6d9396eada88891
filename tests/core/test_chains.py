"""Random chains of verbs against a model made of plain lists."""

import os
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_readers as pr
from tests.core.routes import interrupted, samples
from tests.support import Made, Streamed

NOISE = 1000  # Transforms add multiples of this, which the model does not see.
IN_ORDER, IN_ANY_ORDER, SOME_OF = range(3)


@dataclass(frozen=True)
class Case:
    """A dataset of the fields ``a`` and ``b``, the rows that it should give, and how closely that is known."""

    dataset: object
    rows: list
    claim: int = IN_ORDER

    @property
    def is_stream(self):
        return isinstance(self.dataset, pr.IterableDataset)

    def then(self, dataset, change=list, claim=IN_ORDER):
        return Case(dataset, change(self.rows), max(self.claim, claim))

    def cut(self, dataset, change):
        """For a verb that goes by position, which the model can follow only while it knows the order."""
        return self.then(dataset, change) if self.claim == IN_ORDER else self.then(dataset, claim=SOME_OF)


class Jitter(pr.transforms.Transform):
    roles, threaded = ("image",), True

    def apply(self, operands, draws):
        noise = NOISE * draws.uniform(1, 0, 99)[:, 0].astype(np.int64)
        return [np.asarray(operand.values) + noise for operand in operands]


class Pieces(pr.Source):
    def __init__(self, rows):
        self.rows = rows

    def parts(self):
        return range(0, len(self.rows), 7)

    def read(self, part):
        a, b = zip(*self.rows[part : part + 7], strict=True)
        yield {"a": np.array(a[:2]), "b": list(b[:2])}
        yield {"b": list(b[2:]), "a": np.array(a[2:], np.int64)}


def pair(sample):
    return (sample["a"], sample["b"]) if isinstance(sample, dict) else tuple(sample)


def record(a, b):
    return {"a": a, "b": b} if a % 2 else {"b": b, "a": a}


SOURCES = {
    "columns": lambda rows: pr.Dataset(dict(zip("ab", np.array(rows, np.int64).reshape(-1, 2).T, strict=True))),
    "records": lambda rows: pr.as_dataset([record(*row) for row in rows]),
    "frame": lambda rows: pr.as_dataset(pd.DataFrame(rows, columns=["a", "b"])),
    "user's dataset": lambda rows: pr.as_dataset(Made(len(rows), lambda index: record(*rows[index]))),
    "user's stream": lambda rows: pr.as_dataset(Streamed(len(rows), lambda index: record(*rows[index]))),
    "reader": lambda rows: pr.from_reader(lambda: (record(*row) for row in rows)),
    "source": lambda rows: pr.IterableDataset(Pieces(rows)),
}


def each(function):
    return lambda rows: [function(*row) for row in rows]


def kept(test):
    return lambda rows: [row for row in rows if test(row[0])]


def copies(sample):
    a, b = pair(sample)
    return [record(a + number, b) for number in range(a % 3)]


def add_columns(columns):
    a, b = map(np.asarray, pair(columns))
    return {"a": a + 1, "b": b + a % 2}


def unbatch(batch):
    return [record(a, b) for a, b in zip(*pair(batch), strict=True)]


def rebatched(case, n):
    drops = n % 2 == 1
    dataset = case.dataset.batch(n + 1, drop_last=drops).flat_map(unbatch)
    return case.cut(dataset, lambda rows: rows[: len(rows) - len(rows) % (n + 1)]) if drops else case.then(dataset)


def materialized(case, n):
    dataset = case.dataset.materialize()
    return case.then(dataset if len(dataset) else SOURCES["columns"]([]))


# Each gets a case and a small number.
VERBS = {
    "map a field": lambda c, n: c.then(c.dataset.map(lambda a: a + n, "a"), each(lambda a, b: (a + n, b))),
    "map samples": lambda c, n: c.then(
        c.dataset.map(lambda s: record(pair(s)[0] * 3, pair(s)[1])), each(lambda a, b: (a * 3, b))
    ),
    "map a column": lambda c, n: c.then(
        c.dataset.map(lambda b: [value + n for value in b], "b", batched=True), each(lambda a, b: (a, b + n))
    ),
    "map columns": lambda c, n: c.then(c.dataset.map(add_columns, batched=True), each(lambda a, b: (a + 1, b + a % 2))),
    "filter by a field": lambda c, n: c.then(c.dataset.filter(lambda a: a % (n + 2), "a"), kept(lambda a: a % (n + 2))),
    "filter": lambda c, n: c.then(c.dataset.filter(lambda s: pair(s)[0] > n), kept(lambda a: a > n)),
    "transform": lambda c, n: c.then(pr.as_dataset(c.dataset, {"b": "image"}).transform(Jitter())),
    "as_dicts": lambda c, n: c.then(c.dataset.as_dicts()),
    "as_tuples": lambda c, n: c.then(c.dataset.as_tuples()),
    "materialize": materialized,
}
INDEXABLE_VERBS = {
    "subset": lambda c, n: c.cut(c.dataset.subset(slice(None, None, -n - 1)), lambda rows: rows[:: -n - 1]),
    "split": lambda c, n: c.cut(
        c.dataset.split([min(n, len(c.dataset)), max(len(c.dataset) - n, 0)], shuffle=False)[1], lambda rows: rows[n:]
    ),
}
STREAM_VERBS = {
    "take": lambda c, n: c.cut(c.dataset.take(9 * n), lambda rows: rows[: 9 * n]),
    "skip": lambda c, n: c.cut(c.dataset.skip(n), lambda rows: rows[n:]),
    # A random pass that happens to be empty would be taken for a source that does not start afresh.
    "repeat": lambda c, n: c if c.claim == SOME_OF else c.then(c.dataset.repeat(n % 3), lambda rows: rows * (n % 3)),
    "shuffle": lambda c, n: c.then(c.dataset.shuffle(4 * n + 1), claim=IN_ANY_ORDER),
    "flat_map": lambda c, n: c.then(
        c.dataset.flat_map(copies), lambda rows: [pair(new) for row in rows for new in copies(row)]
    ),
    "batch": rebatched,
}


@st.composite
def cases(draw, depth=2):
    count = draw(st.sampled_from([13, 30, 5, 150, 1, 0]))
    rows = [(number, number * 7 % 11) for number in range(count)]
    case = Case(SOURCES[draw(st.sampled_from(list(SOURCES)))](rows).select("a", "b"), rows)
    for _ in range(draw(st.integers(0, 2 + 2 * depth))):
        verbs = {**VERBS, **(STREAM_VERBS if case.is_stream else INDEXABLE_VERBS)}
        name = draw(st.sampled_from([*verbs, *["concat", "mix"] * depth]))
        if name in verbs:
            case = verbs[name](case, draw(st.integers(0, 5)))
        else:
            other = draw(cases(depth - 1))
            both = case.dataset + other.dataset if name == "concat" else pr.mix([case.dataset, other.dataset], [2, 1])
            case = Case(both, case.rows + other.rows, max(case.claim, other.claim) if name == "concat" else SOME_OF)
        # These give dicts with their keys in either order, and tuples would be made in the order of the first.
        if name in ("map samples", "flat_map", "batch") or draw(st.booleans()):
            case = replace(case, dataset=case.dataset.select("a", "b"))
    return case


loaders = st.fixed_dictionaries(
    {
        "batch_size": st.integers(1, 9),
        "num_workers": st.sampled_from([0, 0, 1, 2]),
        # Without fork, each of some hundred workers would import Paddle anew.
        "worker_type": st.sampled_from(["thread", "process"] if hasattr(os, "fork") else ["thread"]),
    }
)


@settings(max_examples=60)
@given(cases(), st.booleans(), loaders, loaders, st.integers(1, 3), st.integers(1, 3), st.integers(0, 6))
def test_any_chain_gives_the_models_samples_on_any_workers_ranks_and_resume(
    case, shuffle, first, second, before, after, steps
):
    shuffle = shuffle and not case.is_stream
    read = [pair(sample) for sample in samples(case.dataset.reader(shuffle, seed=5)())]
    found, expected = ([(a, b % NOISE) for a, b in rows] for rows in (read, case.rows))
    if case.claim == SOME_OF:
        assert set(found) <= set(expected)
    elif case.claim == IN_ANY_ORDER or shuffle:
        assert sorted(found) == sorted(expected)
    else:
        assert found == expected

    def make(shard, is_resumed):
        options = second if is_resumed else first
        return pr.DataLoader(case.dataset, shuffle=shuffle, seed=5, shard=shard, even=False, **options)

    assert [pair(sample) for sample in interrupted(make, steps, before, after)] == read
