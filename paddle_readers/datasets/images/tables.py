"""Images whose labels are in a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.datasets.images.labels import number_labels
from paddle_readers.decoders import Image, Label, Number
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.csv.cells import CellTable
from paddle_readers.formats.csv.layout import Header, Options
from paddle_readers.formats.csv.numbers import LEADING_ZERO
from paddle_readers.formats.csv.schema import Selection, as_columns
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.picture_lists.tables import read_id_table
from paddle_readers.formats.storage import FileColumn, StorageOptions, with_options


class ImageTable(ImageDataset):
    """The ``image`` and ``label`` of each row of a CSV file, such as a competition's ``id,breed``.

    ``image`` and ``label`` are columns, by name or by number; where they are not obvious, an error asks for them. An
    id may lack its suffix. ``root`` is a folder, a zip or a folder in one, by default found beside the table.
    Names are numbered by their place in ``classes``, whole numbers are kept, and fractions are float32 ``(1,)``.
    A list of columns gives a float32 vector, and their names are the ``classes``.

    >>> import paddle_readers as pr, pathlib, tempfile
    >>> table = pathlib.Path(tempfile.mkdtemp(), "labels.csv")
    >>> _ = table.write_text("id,build\\np000,slim\\np001,broad")
    >>> people = ImageTable(table, pr.sample_data("weight") / "images", size=(32, 24))
    >>> people.classes, people[0][1]
    (['broad', 'slim'], array([1]))
    """

    @explains_transform
    def __init__(
        self,
        csv: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        image: int | str | None = None,
        label: Selection | None = None,
        classes: Sequence[Any] | None = None,
        header: Header = "auto",
        field_delim: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        csv, root = with_options(csv, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        chosen = [] if label is None else as_columns(label, "label")
        names = tuple(column for column in (image, *chosen) if isinstance(column, str))
        options = Options(header, field_delim, decimal=decimal, names=names)
        listed = read_id_table(csv, root, image, encoding, options)
        table, columns = listed.table, chosen or listed.label_columns()
        if not columns:
            raise FormatError("it has no labels. Use pr.Images for pictures without them.", table.layout.file.path)
        self.encoding = table.encoding
        if len(columns) > 1 or not isinstance(label, str | int | np.integer | None):
            labels, self.classes = _vectors(table, columns, classes)
        else:
            labels, self.classes = _scalars(table, columns[0], classes)
        images = FileColumn(listed.root, listed.images, listed.listing)
        super().__init__({"image": Field(images, decoder), "label": labels})


def _vectors(
    table: CellTable, columns: Sequence[int | str], classes: Sequence[Any] | None
) -> tuple[Field, list[Any] | None]:
    names = [table.layout.name(table.layout.index(column)) for column in columns]
    given = list(Label(classes).classes or names)
    if set(given) == set(names):  # Those of the training set, whose columns may stand in another order.
        columns = [columns[names.index(name)] for name in given]
    elif len(given) != len(names):
        raise DataError(f"classes has {len(given)} names, but the label has the columns {names!r:.200}. Give one each.")
    return Field(np.stack([table.numbers(column) for column in columns], axis=1).astype(np.float32)), given


def _scalars(table: CellTable, column: int | str, classes: Sequence[Any] | None) -> tuple[Field, list[Any] | None]:
    cells = [cell.strip() for cell in table.texts(column)]
    if "" in cells:
        raise table.error(cells.index(""), column, "the label is empty. Fill it in, or remove the row.")
    numbers = {cell: table.layout.style.plain(cell) for cell in set(cells)}
    fractions = {cell for cell, number in numbers.items() if number and float(number) % 1 > 0}
    if classes is None and fractions and 2 * sum(numbers[cell] is not None for cell in cells) > len(cells):
        return Field(table.numbers(column), Number()), None
    if classes is None and any(map(LEADING_ZERO.fullmatch, numbers)):  # Codes, of which 012 and 12 are two.
        classes = sorted(numbers)
    cells = [numbers[cell] or cell for cell in cells] if classes is None else cells
    labels, names = number_labels(cells, classes, lambda row, reason: table.error(row, column, reason), _require_name)
    return Field(labels, Label()), names


def _require_name(text: str, is_guessed: bool) -> None:
    if is_guessed and is_image_name(text):
        raise DataError(f"expected a label, found the path {text!r:.80}. Pass label=, or use pr.SegmentationList.")
