"""Code that reaches into Paddle's loader finds the same in ours."""

import sys

import paddle
import paddle.distributed as dist
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, firsts, numbers, plain


@pytest.mark.parametrize("dataset", [Made(7), numbers(7)])
@pytest.mark.parametrize("drop_last", [False, True])
def test_the_batch_sampler_is_like_paddles(dataset, drop_last):
    def outline(kind):
        sampler = kind(dataset, batch_size=3, drop_last=drop_last).batch_sampler
        traits = sampler.batch_size, sampler.drop_last, len(sampler)
        return isinstance(sampler, paddle.io.BatchSampler), traits, list(sampler)

    assert outline(pr.DataLoader) == outline(paddle.io.DataLoader)


@pytest.mark.parametrize("kind", [paddle.io.DataLoader, pr.DataLoader])
def test_a_stream_has_a_batch_size_and_unbatched_samples_no_sampler(kind):
    assert kind(Streamed(7), batch_size=3).batch_sampler.batch_size == 3
    assert kind(Made(7), batch_size=None).batch_sampler is None


def test_the_batch_sampler_gives_the_rows_of_each_epoch():
    loader = pr.DataLoader(numbers(9), batch_size=2, shuffle=True, shard=(1, 2))
    assert [list(loader.batch_sampler) for _ in range(2)] == [firsts(loader) for _ in range(2)]


def test_a_batch_size_that_is_assigned_to_the_sampler_takes_effect():
    loader = pr.DataLoader(Made(5), batch_size=2)
    loader.batch_sampler.batch_size = 3
    assert (len(loader), firsts(loader)) == (2, [[0, 1, 2], [3, 4]])


@pytest.mark.parametrize("kind", [paddle.io.DataLoader, pr.DataLoader])
def test_another_loader_takes_the_batch_sampler(kind):
    sampler = pr.DataLoader(Made(5), batch_size=2).batch_sampler
    assert firsts(kind(Made(5), batch_sampler=sampler)) == [[0, 1], [2, 3], [4]]


@pytest.mark.parametrize("is_persistent", [False, True])
def test_every_attribute_of_paddles_loader_is_there(is_persistent):
    stock, ours = (
        kind(Made(4), batch_size=2, num_workers=1, persistent_workers=is_persistent)
        for kind in (paddle.io.DataLoader, pr.DataLoader)
    )
    assert ours._persistent_workers is stock._persistent_workers is is_persistent
    only_for_its_iterators = {"_iterator", "dataset_kind"}
    assert [name for name in vars(stock).keys() - only_for_its_iterators if not hasattr(ours, name)] == []


@pytest.mark.parametrize("timer_only", [True, False])
def test_the_profiler_reports_the_readers_cost(timer_only):
    if not timer_only and paddle.is_compiled_with_cuda() and paddle.get_device() == "cpu":
        pytest.skip("a GPU build of Paddle cannot trace without a GPU")
    reports = []
    options = {"targets": [paddle.profiler.ProfilerTarget.CPU], "on_trace_ready": lambda profiler: None}
    with paddle.profiler.Profiler(timer_only=timer_only, **options) as profiler:
        for _ in pr.DataLoader(Made(3)):
            profiler.step()
            reports.append(profiler.step_info())
    assert ["reader_cost" in report for report in reports] == [True] * 3


def test_the_profiler_leaves_out_an_evaluation_within_training():
    with paddle.profiler.Profiler(timer_only=True) as profiler:
        next(iter(pr.DataLoader(training := Made(3))))
        profiler.step()
        profiler.step_info()
        list(pr.DataLoader(Made(2)))
        assert "reader_cost" not in profiler.step_info()
        next(iter(pr.DataLoader(training)))
        assert "reader_cost" in profiler.step_info()


@pytest.mark.skipif(not hasattr(dist, "shard_dataloader"), reason="this Paddle has no shard_dataloader")
@pytest.mark.skipif(sys.platform == "win32", reason="Paddle's Windows wheel is built without ProcessMesh")
@pytest.mark.parametrize("shard_dims", [None, "dp"])
@pytest.mark.parametrize("dataset", [Made(6, lambda i: (i / 2, i)), pr.Dataset({"x": [0.5] * 6, "y": range(6)})])
def test_shard_dataloader_takes_it(dataset, shard_dims, monkeypatch):
    # Paddle's own way to find the one rank fails on numpy 2.4, with either loader.
    monkeypatch.setattr(dist.ProcessMesh, "get_rank_by_dim_and_process_id", lambda *_: 0)

    def batches(kind):
        mesh = dist.ProcessMesh([0], dim_names=["dp"])
        sharded = dist.shard_dataloader(kind(dataset, batch_size=2), mesh, shard_dims=shard_dims)
        return len(sharded), [[field.is_dist() and plain(field.numpy()) for field in batch] for batch in sharded()]

    ours = batches(pr.DataLoader)
    assert ours == batches(paddle.io.DataLoader)
    assert [batch[1] for batch in ours[1]] == [[0, 1], [2, 3], [4, 5]]
