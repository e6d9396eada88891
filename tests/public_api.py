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
LISTED = ("ImageList", "ImageTable", "SegmentationList", "OCRRecognition", "OCRDetection", "WeightDataset")
ANNOTATED = ("COCO", "VOC", "YOLO", "LabelMe")
LABELLED = ("ImageFolder", "ImageList", "ImageTable", "SegmentationList", *ANNOTATED, "TableDataset", "TextList")
# Attributes that are set on an object cannot be found by looking at its class. Each is (name, owners, meaning).
ATTRIBUTES = [
    ("classes", LABELLED, "The names of the classes, in the order of their numbers; `None` if there are none."),
    ("classes", ("OCRRecognition",), "With a `charset`, the character of each number."),
    ("paths", ("ImageFolder", "Images", *LISTED, *ANNOTATED), "The full path of each sample's picture."),
    ("encoding", (*LISTED, "TextList"), "The encoding that the list or table was read in."),
    ("feature_names", ("TableDataset",), "The names of the columns in `features`."),
    ("num_classes", ("NTUDataset",), "The number of classes."),
    ("errors", ("DataLoader",), 'The errors of the samples that `on_error="skip"` has left out in this epoch.'),
    ("seed", ("DataLoader",), "The seed in use, also if the loader drew it."),
    ("num_workers", ("DataLoader",), "The number of workers, also if the loader chose it."),
    ("dataset", ("DataLoader",), "As on Paddle's loader."),
    ("batch_size", ("DataLoader",), "As on Paddle's loader."),
    ("batch_sampler", ("DataLoader",), "As on Paddle's loader."),
    ("ok", ("check()",), "Whether there are no `problems`. Warnings do not count."),
    ("problems", ("check()",), "What is wrong, each with an `index`, `field`, `path`, `message` and `cause`."),
    ("warnings", ("check()",), "A list of texts about what may be wrong."),
    ("samples", ("check()",), "How many samples were checked."),
    ("fields", ("check()",), "Each field's `name`, `dtype`, `shape`, `min`, `max` and counts of `classes`."),
    ("path", ("FormatError", "SampleError"), "The file, or `None`."),
    ("line", ("FormatError",), "The line, counted from 1, or `None`."),
    ("index", ("SampleError",), "The sample's index, or `None`."),
    ("field", ("SampleError",), "The field's name or position, or `None`."),
    ("origin", ("SampleError",), "Where the sample is listed, such as `Train.csv line 18`, or `None`."),
]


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


def attributes():
    lines = ["", "## Attributes", "", "Properties, such as `Dataset.field_names`, are listed with their classes below."]
    lines += ["", "| Attribute | Of | Is |", "|---|---|---|"]
    for name, owners, meaning in ATTRIBUTES:
        lines.append(f"| `.{name}` | {', '.join(f'`{owner}`' for owner in owners)} | {meaning} |")
    return lines


def render():
    lines = attributes() + section("`paddle_readers`", pr, with_members=True)
    for name in ("decoders", "transforms", "reader"):
        lines += section(f"`paddle_readers.{name}`", getattr(pr, name), with_members=False)
    return INTRODUCTION + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
