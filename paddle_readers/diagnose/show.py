"""A look at a dataset: a figure of its first samples, and a table of its fields."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

from paddle_readers.diagnose.exhibits import Exhibit, exhibits_of, shorten
from paddle_readers.errors import DataError, whole_number
from paddle_readers.seeding import call_seeded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from paddle_readers.core.dataset import Dataset
    from paddle_readers.core.stream import IterableDataset

MOST_SAMPLES = 256


def show(dataset: Dataset | IterableDataset, n: int = 16) -> Figure:
    """Return a figure of the first ``n`` samples, at most 256. A notebook shows it at once; elsewhere use ``savefig``.

    >>> import paddle_readers as pr
    >>> figure = show(pr.MNIST(pr.sample_data("mnist"), mode="test"), n=2)
    >>> [axes.get_title() for axes in figure.axes]
    ['label: 7', 'label: 2']
    """
    from paddle_readers.diagnose.drawing import draw  # Brings matplotlib.

    count = whole_number("n", n, 1)
    exhibits = exhibits_of(dataset, min(count, MOST_SAMPLES + 1))
    if exhibits and len(exhibits[0].values) > MOST_SAMPLES:
        raise DataError(f"n is {count}, but a figure holds {MOST_SAMPLES} samples. Use subset to see later ones.")
    return draw(exhibits)


def fields_table(dataset: Dataset | IterableDataset) -> str:
    """Return HTML of each field's name, dtype, shape, decoder and role, going by the first sample."""
    title = f"<p><b>{escape(repr(dataset).strip('<>'))}</b></p>"
    try:
        exhibits = call_seeded(0, exhibits_of, dataset, 1)  # Looking must not use up the user's random numbers.
    except DataError as error:
        return f"{title}<p>The first sample cannot be loaded. {escape(str(error))}</p>"
    head = _row("th", ("field", "dtype", "shape", "decoder", "role"))
    body = "".join(_row("td", _describe(exhibit)) for exhibit in exhibits)
    return f'{title}<table class="tex2jax_ignore mathjax_ignore"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _describe(exhibit: Exhibit) -> tuple[Any, ...]:
    [value] = exhibit.values
    dtype, shape = getattr(value, "dtype", type(value).__name__), getattr(value, "shape", "")
    decoder = "" if exhibit.decoder is None else shorten(repr(exhibit.decoder), 120)
    return exhibit.name, dtype, shape, decoder, exhibit.role or ""


def _row(tag: str, cells: tuple[Any, ...]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"
