"""A save replaces a model whole or not at all, and stays inside its folder."""

import errno
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paddle_readers import fluid
from paddle_readers.errors import DataError
from paddle_readers.fluid._static.files.folders import PENDING
from tests.support import room_for

SIZES = {"a": 2, "block/b": 2, "c": 5000}


def program_of(value, sizes=SIZES):
    with fluid.program_guard(program := fluid.Program(), fluid.Program()):
        for name, size in sizes.items():
            fluid.layers.create_parameter([size], "float32", attr=fluid.ParamAttr(name))
            fluid.global_scope().var(name).set(np.full(size, value, "float32"))
    return program


def saved(path):
    return {name: float(array[0]) for name, array in fluid.load_program_state(path).items()}


@pytest.mark.parametrize("save", [fluid.save, lambda program, path: fluid.io.save_params(None, path, program)])
def test_a_full_disk_leaves_the_earlier_model_and_nothing_else(save, tmp_path):
    save(program_of(1), tmp_path / "model")
    before, program = set(tmp_path.rglob("*")), program_of(2)
    with pytest.raises(OSError, match=r"while saving '(c|model.pdparams)'") as caught, room_for(4096):
        save(program, tmp_path / "model")
    assert caught.value.errno == errno.EFBIG
    assert (saved(tmp_path / "model"), set(tmp_path.rglob("*"))) == (dict.fromkeys(SIZES, 1), before)


def test_a_variable_without_a_value_leaves_the_earlier_model(tmp_path):
    fluid.io.save_params(None, tmp_path, program := program_of(1))
    with fluid.scope_guard(fluid.Scope()), pytest.raises(DataError, match=r"'block/b' has no value.*startup program"):
        program_of(2, {"a": 2})
        fluid.io.save_params(None, tmp_path, program)
    assert saved(tmp_path) == dict.fromkeys(SIZES, 1)


@pytest.mark.parametrize("moves", range(6))
def test_a_save_that_is_interrupted_leaves_one_whole_model(moves, tmp_path, monkeypatch):
    fluid.io.save_params(None, tmp_path, program_of(1))
    replace, allowed = os.replace, iter(range(moves))

    def interrupted(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupted)
        fluid.io.save_params(None, tmp_path, program_of(2))
    assert saved(tmp_path) == dict.fromkeys(SIZES, 1 if moves < len(SIZES) else 2)
    fluid.io.save_params(None, tmp_path, program_of(3))
    assert (saved(tmp_path), sorted(os.listdir(tmp_path))) == (dict.fromkeys(SIZES, 3), ["a", "block", "c"])


def test_several_savers_may_share_a_folder(tmp_path):
    program = program_of(1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fluid.io.save_params(None, tmp_path, program), range(24)))
    assert (saved(tmp_path), sorted(os.listdir(tmp_path))) == (dict.fromkeys(SIZES, 1), ["a", "block", "c"])


@pytest.mark.parametrize("refused", range(6))
def test_a_move_that_is_refused_once_as_on_windows_is_tried_again(refused, tmp_path, monkeypatch):
    replace, moves = os.replace, itertools.count()

    def busy(source, target):
        if next(moves) == refused:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    fluid.io.save_params(None, tmp_path, program_of(1))
    assert next(moves) == 7
    assert (saved(tmp_path), sorted(os.listdir(tmp_path))) == (dict.fromkeys(SIZES, 1), ["a", "block", "c"])


def test_other_files_and_permissions_stay(tmp_path):
    fluid.io.save_params(None, tmp_path, program_of(1, {"a": 1, "other": 1}))
    (tmp_path / "a").chmod(0o600)
    mode = (tmp_path / "a").stat().st_mode  # Windows keeps only a part of it.
    fluid.io.save_params(None, tmp_path, program_of(2, {"a": 1}))
    assert (saved(tmp_path), (tmp_path / "a").stat().st_mode) == ({"a": 2, "other": 1}, mode)


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "..\\outside", "{}/outside", ".", f"{PENDING}/a"])
def test_a_name_that_leaves_the_folder_needs_one_file(name, tmp_path):
    program, folder = program_of(1, {name.format(tmp_path): 1}), tmp_path / "model"
    for call in fluid.io.save_params, fluid.io.load_params:
        with pytest.raises(DataError, match=r"inside the model's folder.*filename="):
            call(None, folder, program)
        call(None, folder, program, "params")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "params"]


@pytest.mark.parametrize("name", ["block", PENDING])
def test_a_link_in_a_folder_leads_no_save_out_of_it(name, link, tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "model"
    outside.mkdir(), folder.mkdir(), (outside / "b").write_text("mine")
    link(folder / name, outside)
    link(folder / "a", outside / "b")
    if name == PENDING:
        fluid.io.save_params(None, folder, program_of(1))
    else:
        with pytest.raises(DataError, match="a link leads out"):
            fluid.io.save_params(None, folder, program_of(1))
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]
