"""The ways in which a dataset's samples reach a user, which must all agree."""

import pickle
from functools import partial

import paddle
import pytest

import paddle_readers as pr
from tests.support import plain


def samples(dataset):
    return plain(list(dataset))


def unbatched(batches):
    """The samples of some batches, as lists or dicts of plain values."""
    found = []
    for batch in map(plain, batches):
        is_dict = isinstance(batch, dict)
        rows = zip(*(batch.values() if is_dict else batch), strict=True)
        found += [dict(zip(batch, row, strict=True)) if is_dict else list(row) for row in rows]
    return found


def loaded(dataset, **options):
    return unbatched(pr.DataLoader(dataset, **{"batch_size": 3, "seed": 0, **options}))


def skipping(dataset, **options):
    """The good samples of an epoch, and the errors of the others."""
    loader = pr.DataLoader(dataset, **{"batch_size": 3, "seed": 0, "on_error": "skip", **options})
    with pytest.warns(UserWarning, match="Skipped"):
        return unbatched(loader), loader.errors


def _by_paddle(dataset, workers):
    return unbatched(paddle.io.DataLoader(dataset, batch_size=3, num_workers=workers, use_shared_memory=False))


def assert_every_route_gives(dataset, expected):
    assert samples(dataset.reader()()) == expected
    assert samples(pickle.loads(pickle.dumps(dataset))) == expected
    assert loaded(dataset, num_workers=0) == expected
    assert loaded(dataset, num_workers=2, worker_type="thread") == expected
    assert loaded(dataset, num_workers=2, worker_type="process") == expected
    assert _by_paddle(dataset, 0) == expected


def assert_paddles_workers_give(dataset, expected):
    """They take turns on a stream, so its order may differ."""
    in_order = partial(sorted, key=repr)
    assert in_order(_by_paddle(dataset, 2)) == in_order(expected)


def interrupted(make, steps, before, after):
    """Load ``steps`` steps on ``before`` ranks, and the rest of that epoch on ``after``; return the samples in order.

    ``make(shard, is_resumed)`` gives a loader.
    """
    loaders = [make((rank, before), False) for rank in range(before)]
    epochs = [iter(loader) for loader in loaders]
    batches = []
    for _ in range(steps):
        if (first := next(epochs[0], None)) is None:
            return unbatched(batches)
        batches += [first, *(batch for epoch in epochs[1:] if (batch := next(epoch, None)) is not None)]
    state, rests = loaders[0].state_dict(), []
    for epoch in epochs:
        epoch.close()
    for rank in range(after):
        loader = make((rank, after), True)
        loader.set_state_dict(state)
        rests.append(list(loader))
    return unbatched(batches + [rest[step] for step in range(len(rests[0])) for rest in rests if step < len(rest)])
