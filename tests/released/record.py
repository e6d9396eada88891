"""Write the fixtures of this folder: ``python -m tests.released.record``.

Run it only on the release that it pins, 0.1.0. On later code it would record the very changes that the tests look for.
"""

import inspect
import json
import re
import tempfile
from functools import cached_property
from pathlib import Path

import paddle_readers as pr
from tests.released import augmentations, loaders

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__")


def bare_signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])


def members(cls):
    for name in dir(cls):
        value = inspect.getattr_static(cls, name)
        if isinstance(value, property | cached_property) and not name.startswith("_"):
            yield name, "property"
        elif inspect.isfunction(getattr(cls, name, None)) and (name in PROTOCOLS or not name.startswith("_")):
            yield name, str(bare_signature(getattr(cls, name)))


def signatures():
    for prefix, module in {
        "": pr,
        "decoders.": pr.decoders,
        "transforms.": pr.transforms,
        "reader.": pr.reader,
    }.items():
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if inspect.isclass(value):
                takes_a_message = issubclass(value, Exception) and not inspect.isfunction(value.__init__)
                yield prefix + name, "exception" if takes_a_message else str(bare_signature(value))
                yield from ((f"{prefix}{name}.{member}", kind) for member, kind in members(value))
            elif callable(value):
                yield prefix + name, str(bare_signature(value))


def states():
    for name in loaders.CASES:
        for epoch in (0, 1):
            with tempfile.TemporaryDirectory() as folder:
                yield f"{name}, epoch {epoch}", loaders.record(name, epoch, Path(folder))


def draws():
    for name in augmentations.CASES:
        for route in augmentations.ROUTES:
            yield f"{name}, {route}", augmentations.observe(name, route)


def write(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in entries)
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def freeze_manual():
    for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE):
            (HERE / "manual" / f"{page.stem}.py.txt").write_text("\n# ---\n\n".join(blocks), encoding="utf-8")


if __name__ == "__main__":
    write("signatures.json", signatures())
    write("states.json", states())
    write("draws.json", draws())
    freeze_manual()
