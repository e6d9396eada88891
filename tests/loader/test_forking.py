"""A loader in a process that was forked from the one that used it."""

import os

import pytest

from tests.support import run, write_script

FORKING = """
    import os, sys
    import paddle_readers as pr

    def epochs():
        return [[batch.item() for batch in loader] for loader in loaders]

    loaders = [
        pr.DataLoader(dataset, num_workers=2, worker_type=kind, persistent_workers=True)
        for dataset in ([0, 1, 2], pr.from_reader(lambda: range(3)).map(abs))
        for kind in ("process", "thread")
    ]
    print(epochs(), flush=True)
    if not (child := os.fork()):
        print(epochs())
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
    print(epochs())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_persistent_workers_load_in_a_forked_child_and_then_in_the_parent(tmp_path):
    done = run(write_script(tmp_path, FORKING))
    assert done.stdout.splitlines() == [str([[0, 1, 2]] * 4)] * 3, done.stderr
