"""Every call that release 0.1.0 accepted is still accepted."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import paddle_readers as pr
from tests.released.record import bare_signature

RELEASED = json.loads(Path(__file__).with_name("signatures.json").read_text(encoding="utf-8"))


def parse(text):
    return inspect.signature(eval(f"lambda {text[1:-1]}: None"))


def positional(signature):
    return [name for name, one in signature.parameters.items() if one.kind < one.KEYWORD_ONLY]


def accepts(now, released):
    """Tell whether ``now`` differs from ``released`` only by optional parameters that displace no other."""
    added = [one for name, one in now.parameters.items() if name not in released.parameters]
    return (
        all(now.parameters.get(name) == one for name, one in released.parameters.items())
        and positional(now)[: len(positional(released))] == positional(released)
        and all(one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in added)
    )


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_name_takes_the_calls_that_it_took(name):
    value = attrgetter(name)(pr)
    if RELEASED[name] == "property":
        assert hasattr(value, "__get__") and not callable(value)
    elif RELEASED[name] == "exception":
        assert issubclass(value, ValueError) and str(value("why")) == "why"
    else:
        assert accepts(bare_signature(value), parse(RELEASED[name]))


@pytest.mark.parametrize(
    ("now", "is_accepted"),
    [
        ("(a, b=1, new=0, *, other=0, c=2, **more)", True),
        ("(a, new=0, b=1, *, c=2)", False),
        ("(a, b=1, *, c=2, new)", False),
        ("(a, b=0, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(x, b=1, *, c=2)", False),
        ("(a, b=1)", False),
    ],
)
def test_only_optional_additions_pass_the_comparison(now, is_accepted):
    assert accepts(parse(now), parse("(a, b=1, *, c=2)")) is is_accepted
