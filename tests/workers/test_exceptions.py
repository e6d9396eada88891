"""Whatever a worker process raises, the caller gets the sample's index and a likeness of the exception."""

import builtins
import dataclasses
import sys
import threading
import traceback
import types

import pytest

import paddle_readers as pr
from paddle_readers.workers.pool import Pool
from tests.support import Made


class OwnNew(Exception):
    def __new__(cls, code, *, where):
        return super().__new__(cls)

    def __init__(self, code, *, where):
        super().__init__(f"{code} at {where}")
        self.code = code


class OwnNewOSError(OSError):
    def __new__(cls, path):
        return super().__new__(cls, 2, "gone", path)


class TwoBases(KeyError, OSError):
    pass


class Slotted(Exception):
    __slots__ = ("code", "unset")

    def __init__(self, code):
        self.code = code

    def __str__(self):
        return f"code {self.code}"


@dataclasses.dataclass(frozen=True)
class Frozen(Exception):
    code: int


class Unpicklable(Exception):
    def __reduce__(self):
        raise RuntimeError("never")


class NeedsItsLock(Exception):
    def __init__(self):
        self.lock = threading.Lock()

    def __str__(self):
        return f"locked: {self.lock.locked()}"


class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)


def local_class():
    class Local(Exception):
        lock = threading.Lock()

    return Local("local")


def circular():
    error = ValueError("circular")
    error.itself, error.__cause__ = error, KeyError()
    error.__cause__.__cause__ = error
    return error


def with_bad_attributes():
    error = ValueError("bad attributes")
    error.lock, error.unloadable, error.code = threading.Lock(), Unloadable(), 3
    return error


def cause_of(make):
    def sample(index):
        if index == 2:
            raise make()
        return index

    with pytest.raises(pr.SampleError, match="sample 2") as raised:
        list(pr.DataLoader(Made(4, sample), num_workers=1, worker_type="process"))
    assert raised.value.index == 2
    assert "in sample" in "".join(traceback.format_exception(raised.value))
    return raised.value.__cause__


@pytest.mark.parametrize(
    "error",
    [
        OwnNew(3, where="x"),
        OwnNewOSError("a.jpg"),
        TwoBases("k"),
        Slotted(3),
        Frozen(3),
        Unpicklable("u"),
        pytest.param(local_class(), marks=pytest.mark.skipif(sys.platform != "linux", reason="only fork can share it")),
        with_bad_attributes(),
        ModuleNotFoundError("no x", name="x"),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
        SyntaxError("bad", ("a.py", 1, 1, "x")),
    ],
    ids=lambda error: type(error).__name__,
)
def test_the_type_message_and_attributes_are_kept(error):
    def likeness(error):
        return type(error), str(error), [getattr(error, name, None) for name in ("code", "name", "filename", "errno")]

    assert likeness(cause_of(lambda: error)) == likeness(error)


def test_an_exception_that_refers_to_itself_arrives():
    cause = cause_of(circular)
    assert (repr(cause), type(cause.__cause__)) == ("ValueError('circular')", KeyError)


def test_a_message_that_needs_a_lost_part_is_kept():
    cause = cause_of(NeedsItsLock)
    assert isinstance(cause, NeedsItsLock)
    assert (type(cause).__name__, str(cause)) == ("NeedsItsLock", "locked: False")


def test_a_class_that_only_the_worker_has_keeps_its_name_and_base():
    def make():
        module = sys.modules["only_there"] = types.ModuleType("only_there")
        module.Rare = type("Rare", (KeyError,), {"__module__": "only_there"})
        return module.Rare("k")

    cause = cause_of(make)
    assert isinstance(cause, KeyError)
    assert traceback.format_exception_only(cause) == ["only_there.Rare: 'k'\n"]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs exception groups")
def test_a_group_keeps_its_members():
    cause = cause_of(lambda: builtins.ExceptionGroup("two", [OwnNew(3, where="x"), KeyError("k")]))
    assert [type(member) for member in cause.exceptions] == [OwnNew, KeyError]


def test_a_result_that_cannot_be_unpickled_is_explained():
    with Pool([lambda task: Unloadable()], processes=True) as pool, pytest.raises(pr.WorkerError, match="unpickled"):
        pool.result(next(pool.submit_all([0])))
