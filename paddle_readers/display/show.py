"""A look at a dataset: a figure of its first samples, and a table of its fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from paddle_readers.display.classes import class_field, first_of_each_class
from paddle_readers.display.exhibits import Exhibit, shorten
from paddle_readers.errors import DataError, printable, whole_number
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices
from paddle_readers.schema import OBJECT_ROLES, Spec
from paddle_readers.seeding import call_aside

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SAMPLES = 256

_NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'  # Or a notebook would set $5-$10 as one.

Look = Callable[[int], list[Exhibit]]
"""Returns the fields of a dataset's first samples, up to a count; none if it has no sample."""


def show(look: Look, n: int) -> Figure:
    """Return a figure of the first ``n`` samples. A notebook shows it at once; elsewhere use ``savefig``."""
    from paddle_readers.display.drawing import draw  # Brings matplotlib.

    count = whole_number("n", n, 1)
    exhibits = look(min(count, MOST_SAMPLES + 1))
    if exhibits and len(exhibits[0].values) > MOST_SAMPLES:
        raise DataError(f"n is {count}, but a figure holds {MOST_SAMPLES} samples. Use subset to see later ones.")
    return draw(exhibits)


def show_classes(
    look_at: Callable[[Indices], list[Exhibit]], column: Callable[[str], Values], specs: Mapping[str, Spec], count: int
) -> Figure:
    """Return a figure of the first ``count`` samples of each class. ``column`` returns a whole field."""
    from paddle_readers.display.drawing import draw  # Brings matplotlib.

    count = whole_number("per_class", count, 1)
    if count > MOST_SAMPLES:
        raise DataError(f"per_class is {count}, but a figure holds {MOST_SAMPLES} samples. Ask for fewer.")
    if (name := class_field(specs)) is None:
        raise DataError(f"per_class needs a field called 'label', but the fields are {tuple(specs)}. Leave it out.")
    return draw(look_at(first_of_each_class(column(name), name, specs[name], count, MOST_SAMPLES)), count)


def fields_table(description: str, look: Look) -> str:
    """Return HTML of each field's name, dtype, shape, decoder and role, going by the first sample."""
    title = f"<p {_NO_FORMULAS}><b>{escape(printable(description.strip('<>')))}</b></p>"
    try:
        exhibits = call_aside(look, 1)
    except DataError as error:
        return f"{title}<p {_NO_FORMULAS}>The first sample cannot be loaded. {escape(str(error))}</p>"
    head = _row("th", ("field", "dtype", "shape", "decoder", "role"))
    body = "".join(_row("td", _describe(exhibit)) for exhibit in exhibits)
    return f"{title}<table {_NO_FORMULAS}><thead>{head}</thead><tbody>{body}</tbody></table>"


def _describe(exhibit: Exhibit) -> tuple[Any, ...]:
    [value] = exhibit.values
    dtype, shape = getattr(value, "dtype", type(value).__name__), getattr(value, "shape", "")
    if exhibit.role in OBJECT_ROLES and exhibit.spec.shape:  # The first sample may have any number of objects, or none.
        sides = ["N", *(str(side or "any") for side in exhibit.spec.shape[1:])]
        dtype, shape = exhibit.spec.dtype or dtype, f"({', '.join(sides)}{',' * (len(sides) == 1)})"
    decoder = "" if (origin := exhibit.spec.history.decoder) is None else shorten(repr(origin), 120)
    return exhibit.name, dtype, shape, decoder, exhibit.role or ""


def _row(tag: str, cells: tuple[Any, ...]) -> str:
    return (
        "<tr>"
        + "".join(f'<{tag} style="text-align:left">{escape(printable(str(cell)))}</{tag}>' for cell in cells)
        + "</tr>"
    )
