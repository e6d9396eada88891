"""The public names and signatures, as the API reference. Run this module to write docs/api.md again."""

import inspect
from functools import cached_property
from pathlib import Path

import paddle_readers as pr

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

These names and arguments are kept in every later release. Modules and names that are not listed here are private,
apart from [`paddle_readers.fluid`](fluid.md) and `paddle_readers.cli.main`. `help()` shows more of each.
"""


def signature(function):
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("'", '"')


def row(name, value):
    is_callable = inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception))
    summary = (inspect.getdoc(value) or "").partition("\n\n")[0].replace("``", "`").replace("\n", " ")
    return f"| `{name}{signature(value) if is_callable else ''}` | {summary} |".replace('"|"', '"\\|"')


def members(cls):
    kinds = (property, cached_property)
    for name, value in vars(cls).items():
        if not name.startswith("_") and (inspect.isfunction(value) or isinstance(value, kinds)):
            yield row(f"{cls.__name__}.{name}", value)


def section(title, module, with_members):
    lines = ["", f"## {title}", "", "| Name | Summary |", "|---|---|"]
    for name in sorted(module.__all__, key=lambda name: (name.islower(), name)):
        value = getattr(module, name)
        if not inspect.ismodule(value):
            lines += [row(name, value), *(members(value) if with_members and inspect.isclass(value) else ())]
    return lines


def render():
    lines = section("`paddle_readers`", pr, with_members=True)
    for name in ("decoders", "transforms", "reader"):
        lines += section(f"`paddle_readers.{name}`", getattr(pr, name), with_members=False)
    return INTRODUCTION + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
