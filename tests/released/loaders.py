"""The loaders whose version 1 states are in states.json. Changing one makes its recording meaningless."""

import random
from itertools import islice

import numpy as np
import paddle

import paddle_readers as pr
from tests.support import Made, failing_at, noisy, plain

COUNT = 11
SEED = 7
STEPS_BEFORE_SAVING = 2


def drawn(index):
    return index, random.randrange(1000), int(np.random.randint(1000))


def pairs():
    return ((index, index * index) for index in range(COUNT))


class Shuffling(paddle.io.IterableDataset):
    def __iter__(self):
        return (drawn(index) for index in random.sample(range(COUNT), COUNT))


class OrderedByEpoch(paddle.io.IterableDataset):
    """Release 0.1.0 never calls ``set_epoch``, so the order changes only if the program calls it."""

    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return ((index,) for index in np.random.RandomState(self.epoch).permutation(COUNT).tolist())


def pictures():
    images = np.arange(COUNT * 6, dtype=np.uint8).reshape(COUNT, 2, 3)
    dataset = pr.Dataset({"n": np.arange(COUNT), "image": pr.Field(images, role="image")})
    return dataset.transform(pr.transforms.RandomCrop((1, 2)), pr.transforms.RandomHorizontalFlip())


def table(folder, bad_row=None, **options):
    for part in range(3):
        rows = range(4 * part, 4 * part + 4)
        text = "".join(f"{row},{'bad' if row == bad_row else row * row}\n" for row in rows)
        (folder / f"{part}.csv").write_text(text, encoding="utf-8")
    return pr.CSVDataset(folder, ["int64", "int64"], header=False, **options)


def batched(dataset, seed, **options):
    return pr.DataLoader(dataset, batch_size=2, seed=seed, **options)


def sampled(kind, seed, **options):
    dataset = noisy(16)  # Two ranks share these evenly, so no sample is drawn twice.
    return pr.DataLoader(dataset, batch_sampler=kind(dataset, batch_size=2, shuffle=True, **options), seed=seed)


def legacy_chain():
    return pr.from_reader(pr.reader.shuffle(pairs, 5)).map(lambda n, square: drawn(n))


def generated():
    return pr.GeneratorDataset(list(pairs()), ["n", "square"], shuffle=True)


RANK = {"shard": (1, 3), "even": True}

# Each takes an empty folder and the loader's seed.
CASES = {
    "transforms": lambda folder, seed: batched(pictures(), seed, shuffle=True),
    "user's dataset": lambda folder, seed: batched(Made(COUNT, drawn), seed, shuffle=True),
    "BatchSampler": lambda folder, seed: sampled(paddle.io.BatchSampler, seed),
    "DistributedBatchSampler": lambda folder, seed: sampled(
        paddle.io.DistributedBatchSampler, seed, num_replicas=2, rank=1
    ),
    "CSV shuffle_files": lambda folder, seed: batched(table(folder, shuffle_files=True), seed),
    "CSV shuffle": lambda folder, seed: batched(table(folder).shuffle(5), seed),
    "CSV shuffle_files shuffle repeat": lambda folder, seed: batched(
        table(folder, shuffle_files=True).shuffle(5).repeat(2), seed
    ),
    "CSV repeat shuffle": lambda folder, seed: batched(table(folder).repeat(2).shuffle(5), seed),
    "from_reader": lambda folder, seed: batched(legacy_chain(), seed),
    "user's stream": lambda folder, seed: batched(Shuffling(), seed),
    "user's stream with set_epoch": lambda folder, seed: batched(OrderedByEpoch(), seed),
    "GeneratorDataset": lambda folder, seed: batched(generated(), seed),
    "GeneratorDataset shuffle": lambda folder, seed: batched(
        pr.GeneratorDataset(pairs, ["n", "square"]).shuffle(5), seed
    ),
    "GeneratorDataset batch": lambda folder, seed: pr.DataLoader(generated().batch(2), batch_size=None, seed=seed),
    # The last step has one sample for three ranks, so this rank gets a repeat.
    "sharded": lambda folder, seed: batched(noisy(19), seed, shuffle=True, **RANK),
    "sharded stream": lambda folder, seed: batched(table(folder).shuffle(5).repeat(2).take(19), seed, **RANK),
    "skip": lambda folder, seed: batched(Made(COUNT, failing_at(1, 4, 9)), seed, shuffle=True, on_error="skip"),
    "skip in a stream": lambda folder, seed: batched(table(folder, bad_row=2).shuffle(5), seed, on_error="skip"),
}


def record(name, epoch, folder):
    """Return a state from the middle of an epoch, and what the loader went on to give without being stopped."""
    loader = CASES[name](folder, SEED)
    for _ in range(epoch):
        list(loader)
    batches = iter(loader)
    list(islice(batches, STEPS_BEFORE_SAVING))
    return {"state": loader.state_dict(), "rest": plain(list(batches)), "next": plain(list(loader))}
