"""What ``check`` found, as text, JSON and HTML."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from html import escape
from itertools import islice
from typing import Any

from paddle_readers.errors import printable, without_controls

_SHOWN_MESSAGES = 5
_SHOWN_CLASSES = 20
_SHOWN_FILES = 50
_SHOWN_INDICES = 200


@dataclass(frozen=True)
class Problem:
    """A bad sample; ``index``, ``field`` and ``path`` are ``None`` if unknown. Those with one ``cause`` are alike."""

    index: int | None
    field: str | int | None
    message: str
    cause: str
    path: str | None = None

    def __str__(self) -> str:
        places = [f"sample {self.index}"] * (self.index is not None) + [f"field {self.field!r}"] * (
            self.field is not None
        )
        return without_controls(f"{', '.join(places)}: {self.message}" if places else self.message)


@dataclass(frozen=True)
class FieldSummary:
    """A field's commonest dtype and shape, the range of its finite values, and its class counts if it has any.

    ``unit`` is what those count: ``"samples"``, ``"objects"`` or ``"pixels"``. ``ignored`` pixels are in no class.
    """

    name: str | int | None
    dtype: str
    shape: tuple[int, ...]
    min: float | None
    max: float | None
    classes: dict[Any, int] | None
    unit: str = "samples"
    ignored: int = 0


@dataclass(frozen=True, repr=False)
class Report:
    """The result of ``check``. ``ok`` means that there are no ``problems``; ``warnings`` do not count."""

    samples: int
    fields: list[FieldSummary]
    problems: list[Problem]
    warnings: list[str]
    encoding: str | None

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> str:
        """Return everything, with each problem in full."""
        return json.dumps({"ok": self.ok, **asdict(self)}, indent=2, default=str)

    def __repr__(self) -> str:
        rows = [tuple(map(printable, row)) for row in self._table()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [self._headline(), ""] + ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for title, details in self._sections():
            lines += ["", printable(title)]
            lines += ["  " + "\n    ".join(map(printable, detail.split("\n"))) for detail in details]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        header, *rows = (map(printable, row) for row in self._table())
        table = _tags("tr", [_tags("th", map(escape, header)), *(_tags("td", map(escape, row)) for row in rows)])
        sections = "".join(
            f"<p><b>{_html(title)}</b></p><ul>{_tags('li', map(_html, details))}</ul>"
            for title, details in self._sections()
        )
        body = f"<p>{escape(self._headline())}</p><table>{table}</table>{sections}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def _headline(self) -> str:
        read_as = f", read as {self.encoding}" if self.encoding else ""
        return f"Checked {counted(self.samples, 'sample')}{read_as}: {counted(len(self.problems), 'problem')}."

    def _table(self) -> Sequence[tuple[str, ...]]:
        return [("field", "dtype", "shape", "range", "class counts")] + [
            (str(f.name), f.dtype, str(f.shape), "" if f.min is None else f"{f.min:g} to {f.max:g}", _classes(f))
            for f in self.fields
        ]

    def _sections(self) -> Iterator[tuple[str, list[str]]]:
        groups: dict[tuple[Any, str], list[Problem]] = {}
        for problem in self.problems:
            groups.setdefault((problem.field, problem.cause), []).append(problem)
        for (field, cause), problems in groups.items():
            shown, rest = problems[:_SHOWN_MESSAGES], problems[_SHOWN_MESSAGES:]
            details = [str(problem) for problem in shown + [problem for problem in rest if problem.index is None]]
            details += _likewise([problem for problem in rest if problem.index is not None])
            yield f"{cause}{'' if field is None else f' in field {field!r}'} ({len(problems):,}):", details
        if self.warnings:
            yield "Warnings:", list(map(_abridged, self.warnings))


def _likewise(problems: Sequence[Problem]) -> list[str]:
    """Name further problems of one cause by their files, or else by their samples."""
    if not problems:
        return []
    paths = [problem.path for problem in problems if problem.path]
    by_file = len(set(paths)) == len(problems)
    shown = problems[: _SHOWN_FILES if by_file else _SHOWN_INDICES]
    if by_file:
        details = ["\n".join(["and likewise", *(f"sample {problem.index}: {problem.path}" for problem in shown)])]
    else:
        details = [f"and likewise samples {', '.join(str(problem.index) for problem in shown)}"]
    more = len(problems) - len(shown)
    return details + [f"and {more:,} more, which to_json() and --json list"] * (more > 0)


def _abridged(warning: str) -> str:
    headline, *lines = warning.split("\n")
    if len(lines) <= _SHOWN_FILES + 1:
        return warning
    return "\n".join([headline, *lines[:_SHOWN_FILES], "and more, which to_json() and --json list"])


def _html(text: str) -> str:
    return "<br>".join(escape(printable(line)) for line in text.split("\n"))


def _classes(field: FieldSummary) -> str:
    classes = field.classes or {}
    shown = [f"{name}: {count}" for name, count in islice(classes.items(), _SHOWN_CLASSES)]
    if len(classes) > _SHOWN_CLASSES:
        shown.append(f"... ({len(classes)} classes, with {min(classes.values())} to {max(classes.values())} each)")
    shown += [f"ignored: {field.ignored}"] * (field.ignored > 0)
    return ", ".join(shown) + f" ({field.unit})" * bool(shown and field.unit != "samples")


def listing(headline: str, examples: Sequence[str], count: int) -> str:
    """Return a warning about ``count`` things, with a line for each example."""
    rest = [f"and {count - len(examples):,} more"] * (count > len(examples))
    return "\n".join([headline, *examples, *rest])


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as ``no files`` or ``1 file``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}s"


def _tags(name: str, contents: Any) -> str:
    return "".join(f"<{name}>{content}</{name}>" for content in contents)
